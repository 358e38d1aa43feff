// Corrections: the dialogs that make them, and the list that undoes them.
import { post, remove } from "../api.js";
import { clock, phrase, span } from "../format.js";
import { Item } from "../parts/basics.js";
import { ask } from "../parts/dialog.js";
import { Button, Field, SecondsField, objection } from "../parts/forms.js";
import { FrameBoxField, boxIn } from "../player/drawing.js";
import { html } from "../ui.js";

export const correct = (video, change) => post(`videos/${video.id}/corrections`, change);
export const undo = (video, { id }) => remove(`videos/${video.id}/corrections/${id}`);

export const SpanFields = ({ start_s, end_s, required }) =>
  html`<div class="row">
    <${SecondsField} label="Start, in seconds" name="start_s" defaultValue=${start_s ?? ""} required=${required} />
    <${SecondsField} label="End, in seconds" name="end_s" defaultValue=${end_s ?? ""} required=${required} />
  </div>`;

/** The times that a form's `SpanFields` hold; null where left empty. */
export function spanIn(values) {
  const [start_s, end_s] = [values.start_s, values.end_s].map((text) => (text ? Number(text) : null));
  if (start_s != null && end_s != null && end_s <= start_s) throw objection("The end must come after the start.");
  return { start_s, end_s };
}

export function fixTriplet(video, change) {
  const [subject, predicate, object] = change.triplet;
  const save = (typed) =>
    correct(video, { ...change, replacement: [typed.subject, typed.predicate, typed.object || null] });
  ask(
    { title: "Fix the words", action: "Save", onSubmit: save },
    html`
      <div class="row">
        <${Field} label="Who" name="subject" defaultValue=${subject} required />
        <${Field} label="Does" name="predicate" defaultValue=${predicate} required />
        <${Field} label="Object" name="object" defaultValue=${object ?? ""} placeholder="None" />
      </div>
      <p class="muted">A new subject or object gets its box at the next labelling.</p>
    `,
  );
}

export function fixSpan(player, change, sentence) {
  const save = async (values) => correct(player.video, { ...change, replacement: Object.values(spanIn(values)) });
  ask(
    { title: "Fix the time", action: "Save", onSubmit: save },
    html`
      <q>${sentence.text}</q>
      <${SpanFields} start_s=${sentence.start_s ?? 0} end_s=${sentence.end_s ?? player.durationS} required />
      <p class="muted">The video is at ${player.timeS.peek().toFixed(1)} seconds.</p>
    `,
  );
}

/** Moves `box`, or draws one where there is none. With no `label`, it is asked for. */
export function drawBox(player, { time_s = player.timeS.peek(), label, box = null } = {}) {
  player.pause();
  const save = async (values) =>
    correct(player.video, { kind: "box", time_s, label: label ?? values.label, box, replacement: boxIn(values) });
  const title = label ? `${box ? "Fix" : "Draw"} the box of ${label}` : "Draw a missing box";
  ask(
    { title, action: "Save", onSubmit: save },
    html`
      ${!label && html`<${Field} label="What is it?" name="label" required placeholder="whisk" />`}
      <${FrameBoxField} video=${player.video} timeS=${time_s} box=${box} />
    `,
  );
}

function describe({ kind, triplet, sentence, label, box, time_s, start_s, end_s, replacement }) {
  if (kind === "event") return `False: ${phrase(...triplet)}${end_s ? `, ${span({ start_s, end_s })}` : ""}`;
  if (kind === "triplet")
    return replacement ? `${phrase(...triplet)} → ${phrase(...replacement)}` : `Rejected ${phrase(...triplet)}`;
  if (kind === "box")
    return `${!box ? "Drew" : replacement ? "Moved" : "Rejected"} the box of ${label} at ${clock(time_s)}`;
  if (!replacement) return `Rejected the time of “${sentence}”`;
  return `“${sentence}” → ${span({ start_s: replacement[0], end_s: replacement[1] })}`;
}

export const CorrectionItems = ({ video, corrections }) =>
  corrections.map((correction) => {
    const text = describe(correction.change);
    const lapse =
      correction.lapsed && html` <span class="tag partly">lapsed</span> <small>${correction.lapse_reason}</small>`;
    return html`<${Item} key=${correction.id} text=${[text, lapse]}>
      <${Button} class="quiet" aria-label="Undo: ${text}" onClick=${() => undo(video, correction)}>Undo<//>
    <//>`;
  });
