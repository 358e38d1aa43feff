// A video's captions, the labels made from them, and corrections to those.
import { changeCount, get } from "../api.js";
import { useAll, useData, useGet, useLifetime } from "../data.js";
import { phrase, span } from "../format.js";
import { Card, Item, Note, Notice, Triplet, pending } from "../parts/basics.js";
import { ExportButton } from "../parts/export.js";
import { Button, failure } from "../parts/forms.js";
import { useJob } from "../parts/progress.js";
import { VideoHeading } from "../parts/videos.js";
import { NO_FRAME, colourOf, frameIndex, sceneOfFrame, thingsIn } from "../player/frames.js";
import { usePlayer } from "../player/player.js";
import { AtTime, Screen } from "../player/screen.js";
import { Timeline } from "../player/timeline.js";
import { AbsentItems, CaptionForms, CaptionItems } from "../teaching/captions.js";
import { CorrectionItems, correct, drawBox, fixSpan, fixTriplet } from "../teaching/corrections.js";
import { askToLabel } from "../teaching/labelling.js";
import { html, useMemo } from "../ui.js";

// Only some frames are labelled. One is shown for the default sampling interval.
const HOLD_S = 0.5;
const WHY = "Labelling shows what training would learn: each caption's sentences, when they happen, and their boxes.";

export function LabelsView({ id }) {
  const address = `videos/${encodeURIComponent(id)}`;
  const [video, corrections] = [useGet(address), useAll(`${address}/corrections`)];
  return pending(video, corrections) ?? html`<${Labels} video=${video.data} corrections=${corrections.data} />`;
}

function Labels({ video, corrections }) {
  // A change of captions may just have retired the labels.
  const load = async (signal) =>
    (await get(`videos/${video.id}`, {}, signal)).has_labels && get(`videos/${video.id}/labels`, {}, signal);
  const labels = useData(video.has_labels, load, {
    everyS: null,
    version: [changeCount.value, video.version, corrections],
  });
  const [progress, follow] = useJob();
  const lifetime = useLifetime();
  const watch = (job) => follow(job, lifetime).catch((error) => lifetime.aborted || (failure.value = error.message));
  const start = html`<${Button} class="primary" onClick=${() => askToLabel({ video_ids: [video.id] }, watch)}>
    ${video.has_labels ? "Label again" : "Label this video"}
  <//>`;
  const stale = labels.data?.notes?.filter(({ kind }) => kind === "stale") ?? [];
  return html`
    <${VideoHeading} video=${video}>${video.has_labels && html`<${ExportButton} video=${video} of="labels" />`}<//>
    ${
      progress ||
      (stale.length > 0 &&
        html`<${Note} kind="warning" text=${stale.map(({ message }) => message).join(" ")}>${start}<//>`)
    }
    ${
      video.has_labels &&
      (pending(labels) ?? html`<${Viewer} video=${video} labels=${labels.data} corrections=${corrections} />`)
    }
    <${Card} title="Captions">
      <div class="list"><${CaptionItems} video=${video} /><${AbsentItems} video=${video} /></div>
      <${CaptionForms} video=${video} />
      ${video.has_labels && !stale.length && !progress && html`<div class="row">${start}</div>`}
    <//>
    ${!video.has_labels && !progress && html`<${Notice} title="No labels yet" text=${WHY}>${start}<//>`}
  `;
}

const Verdicts = ({ name, onFix, onReject }) => html`
  <${Button} class="quiet" aria-label="Fix ${name}" onClick=${onFix}>Fix<//>
  ${onReject && html`<${Button} class="quiet danger" aria-label="Reject ${name}" onClick=${onReject}>Reject<//>`}
`;

function Viewer({ video, labels: { frames, sentences, notes, video: decoded }, corrections }) {
  const player = usePlayer(video, decoded.duration_s);
  const things = useMemo(() => thingsIn(frames), [frames]);
  const frameAt = (timeS) => {
    const frame = frames[frameIndex(frames, timeS)];
    return frame && timeS < frame.time_s + HOLD_S ? frame : NO_FRAME;
  };
  const lane = ({ text, start_s, end_s }, index) => ({
    title: text,
    name: text,
    bars: start_s == null ? [] : [{ start_s, end_s, colour: colourOf(index + 2) }],
  });
  return html`
    <div class="viewer">
      <${Screen} player=${player} panes=${[{ sceneAt: (timeS) => sceneOfFrame(frameAt(timeS), things) }]} />
      <div class="side">
        <${Card} title="Boxes in this frame">
          <${AtTime} player=${player}>
            ${(timeS) => html`<${Boxes} player=${player} frame=${frameAt(timeS)} frames=${frames} things=${things} />`}
          <//>
        <//>
        <${Card} title="Corrections">
          ${
            corrections.length
              ? html`<div class="list"><${CorrectionItems} video=${video} corrections=${corrections} /></div>`
              : html`<p class="muted">None yet. They outlast relabelling, and count in the next training.</p>`
          }
        <//>
      </div>
    </div>
    <${Card} title="Sentences">
      ${notes
        .filter(({ kind }) => kind === "unreadable")
        .map(({ message }) => html`<${Note} kind="warning" text=${message} />`)}
      ${
        sentences.length
          ? html`<${Timeline} player=${player} groups=${[{ lanes: sentences.map(lane) }]} />`
          : html`<p class="muted">No sentences were read from the captions.</p>`
      }
      <div class="list">
        ${sentences.map(
          (sentence) => html`<${Sentence} player=${player} sentence=${sentence} notes=${notes} frames=${frames} />`,
        )}
      </div>
    <//>
  `;
}

function Boxes({ player, frame, frames, things }) {
  const row = ({ id, label, box }) => {
    const { name } = things.get(id);
    const wrong = { time_s: frame.time_s, label, box };
    return html`<${Item}
      key=${id}
      text=${html`<span class="chip" style=${{ "--colour": colourOf(id) }}>${name}</span>`}
    >
      <${Verdicts}
        name="the box of ${name}"
        onFix=${() => drawBox(player, wrong)}
        onReject=${() => correct(player.video, { kind: "box", ...wrong, replacement: null })}
      />
    <//>`;
  };
  const next = () => player.seek((frames.find(({ time_s }) => time_s > player.timeS.peek()) ?? frames[0]).time_s);
  return html`<div class="list">
    ${frame.objects.map(row)}
    ${
      !frame.objects.length &&
      html`<${Item} text=${html`<p class="muted">${frames.length ? "None here." : "No frame has boxes."}</p>`}>
        ${frames.length > 0 && html`<button type="button" class="quiet" onClick=${next}>Next labelled frame</button>`}
      <//>`
    }
    <div class="row"><${Button} class="quiet" onClick=${() => drawBox(player)}>Draw a missing box<//></div>
  </div>`;
}

function Sentence({ player, sentence, notes, frames }) {
  const { video } = player;
  const { text, start_s, end_s, unmapped } = sentence;
  const isPlaced = start_s != null;
  const time = { kind: "span", sentence: text, old_start_s: start_s, replacement: null };
  function drawMissing([subject, , object]) {
    const timeS = player.timeS.peek();
    const time_s = !isPlaced || (start_s <= timeS && timeS < end_s) ? timeS : (start_s + end_s) / 2;
    const hasSubject = frames[frameIndex(frames, time_s)]?.objects.some(({ label }) => label === subject);
    drawBox(player, { time_s, label: hasSubject && object ? object : undefined });
  }
  const tripletRow = (triplet) => {
    const change = { kind: "triplet", triplet, sentence: text, replacement: null };
    const unboxed = notes.find(
      (note) => note.kind === "no_box" && note.sentence === text && String(note.triplet) === String(triplet),
    );
    const words = html`<${Triplet}
        words=${triplet}
      />${unboxed && html` <span class="tag partly" title=${unboxed.message}>no box</span>`}`;
    return html`<${Item} key=${String(triplet)} text=${words}>
      ${
        unboxed &&
        html`<${Button} class="quiet" aria-label="Draw it: ${phrase(...triplet)}" onClick=${() => drawMissing(triplet)}
          >Draw it<//
        >`
      }
      <${Verdicts}
        name=${phrase(...triplet)}
        onFix=${() => fixTriplet(video, change)}
        onReject=${() => correct(video, change)}
      />
    <//>`;
  };
  const when = isPlaced
    ? html`<button type="button" class="found" onClick=${() => player.seek(start_s)}>${span(sentence)}</button>`
    : html`<p class="muted">Not placed in time</p>`;
  return html`<div class="sentence">
    <b>${text}</b>
    <div>
      ${
        !video.is_still &&
        html`<${Item} text=${when}>
          <${Verdicts}
            name="the time of ${text}"
            onFix=${() => fixSpan(player, time, sentence)}
            onReject=${isPlaced && (() => correct(video, time))}
          />
        <//>`
      }
      ${sentence.triplets.map(tripletRow)}
      ${unmapped.length > 0 && html`<p class="muted">Not in the vocabulary: ${unmapped.join(", ")}</p>`}
    </div>
  </div>`;
}
