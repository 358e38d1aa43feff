// Teaching from a prediction: saying what happens in a stretch, or that an event is false.
import { phrase, scoreText, span } from "../format.js";
import { Card, Note, Triplet } from "../parts/basics.js";
import { ask } from "../parts/dialog.js";
import { Button, Field } from "../parts/forms.js";
import { DatasetField, keep } from "../parts/videos.js";
import { go, link } from "../router.js";
import { html } from "../ui.js";
import { AbsentItems, CaptionItems, addCaption } from "./captions.js";
import { CorrectionItems, SpanFields, correct, drawBox, spanIn, undo } from "./corrections.js";

const SUGGESTED_LENGTH_S = 2;
const wordsOf = ({ subject_label, predicate, object_label }) => [subject_label, predicate, object_label];

/** The correction that says that an event is false, if there is one. */
export const denialOf = (event, corrections) =>
  corrections.find(
    ({ change }) =>
      change.kind === "event" &&
      String(change.triplet) === String(wordsOf(event)) &&
      change.start_s <= event.start_s &&
      event.end_s <= change.end_s,
  );

/** The lane of timed captions, which is also where a stretch can be marked when there is no event. */
export function captionGroup({ video, durationS }) {
  const timed = video.captions.filter(({ start_s }) => start_s != null);
  const bars = timed.map(({ text, start_s, end_s }) => ({
    name: text,
    start_s,
    end_s: end_s ?? durationS,
    kind: "said",
  }));
  return { key: "captions", lanes: [{ title: "Your captions", name: "Your captions", bars }] };
}

function sayWhatHappens(video, stretch, { text = "", onSaved } = {}) {
  async function save(values) {
    const caption = { text: values.text, ...spanIn(values) };
    await addCaption(video.dataset ? video : await keep(video, values.dataset), caption);
    onSaved?.();
  }
  ask(
    { title: "Say what happens", action: "Save", onSubmit: save },
    html`
      <${Field} label="What happens" name="text" defaultValue=${text} required placeholder="A person stirs a pot." />
      ${!video.is_still && html`<${SpanFields} ...${stretch} required />`}
      ${
        !video.dataset &&
        html`<${DatasetField} label="Keep the video in the data set" required placeholder="kitchen" />`
      }
    `,
  );
}

const deny = (video, triplet, { start_s, end_s }) => correct(video, { kind: "event", triplet, start_s, end_s });
const sentenceOf = (subject, ...rest) => `The ${phrase(subject)} is ${phrase(...rest)}.`;

/** What can be said about the chosen event or the marked stretch. */
export function TeachBar({ player, video, chosen, marked, corrections, onDone }) {
  if (chosen) {
    const { event, name } = chosen;
    const denial = denialOf(event, corrections);
    const stretch = { start_s: event.start_s, end_s: event.end_s };
    const confirm = () => sayWhatHappens(video, stretch, { text: sentenceOf(...wordsOf(event)), onSaved: onDone });
    const facts = [!video.is_still && span(event), `score ${scoreText(event.score)}`, denial && "marked as false"];
    const text = [html`<b>${name}</b>`, ` ${facts.filter(Boolean).join(" · ")}`];
    return html`<${Note} kind="teach" text=${text}>
      ${
        denial
          ? html`<${Button} onClick=${() => undo(video, denial)}>Undo<//>`
          : html`<${Button} onClick=${confirm}>It is true<//
              ><${Button} class="danger" onClick=${() => deny(video, wordsOf(event), event)}>It is false<//>`
      }
      <button type="button" class="quiet" onClick=${onDone}>Close</button>
    <//>`;
  }
  function say() {
    const start_s = Math.max(0, Math.floor(10 * Math.min(player.timeS.peek(), player.durationS - 0.5)) / 10);
    const end_s = Math.min(Math.floor(10 * player.durationS), Math.round(10 * (start_s + SUGGESTED_LENGTH_S))) / 10;
    player.pause();
    sayWhatHappens(video, marked ?? { start_s, end_s }, { onSaved: onDone });
  }
  const hint = video.is_still
    ? "Choose a bar to say whether it is true."
    : "Drag along the timeline to mark a stretch, or choose a bar to say whether it is true.";
  return html`<${Note} kind="teach" text=${marked ? html`Marked <b>${span(marked)}</b>` : hint}>
    <${Button} class=${marked ? "primary" : ""} onClick=${say}>Say what happens<//>
    ${
      marked
        ? html`<button type="button" class="quiet" onClick=${onDone}>Clear</button>`
        : html`<${Button} onClick=${() => drawBox(player)}>Draw a missing box<//>`
    }
  <//>`;
}

export function Taught({ video, model, corrections }) {
  if (!video.captions.length && !video.absent.length && !corrections.length) return null;
  const name = model === "default" ? null : model;
  return html`<${Card} title="What you have taught">
    <div class="list">
      <${CaptionItems} video=${video} /><${AbsentItems} video=${video} />
      <${CorrectionItems} video=${video} corrections=${corrections} />
    </div>
    <div class="row">
      ${
        video.dataset
          ? html`<a class="button primary" href=${link("train", null, { dataset: video.dataset, again: name })}
              >Train on ${video.dataset}</a
            >`
          : html`<p class="muted">Keep the video, at the top of this page, or this goes with it.</p>`
      }
    </div>
  <//>`;
}

export const unsureLink = (model, stretches, index) =>
  link("videos", stretches[index].video_id, { model, t: stretches[index].start_s, unsure: index + 1 });

/** The question about the stretch at `index` of those that a model is least sure of. An answer leads to the next. */
export function Unsure({ video, model, stretches, index }) {
  const { predicate, start_s, end_s } = stretches[index];
  const isLast = index + 1 === stretches.length;
  const next = isLast ? link("train", null, { again: model }) : unsureLink(model, stretches, index + 1);
  const say = () =>
    sayWhatHappens(video, { start_s, end_s }, { text: sentenceOf("person", predicate), onSaved: () => go(next) });
  const refuse = () => deny(video, ["person", predicate, null], { start_s, end_s }).then(() => go(next));
  const where = video.is_still ? "in this picture" : `at ${span({ start_s, end_s })}`;
  const count = html`<small>${index + 1} of ${stretches.length}</small>`;
  const text = [count, " Is someone ", html`<${Triplet} words=${[null, predicate]} />`, ` ${where}?`];
  return html`<${Note} text=${text}>
    <${Button} class="primary" onClick=${say}>Yes<//><${Button} onClick=${refuse}>No<//>
    <a class="button" href=${next}>${isLast ? "Skip, and train again" : "Skip"}</a>
  <//>`;
}
