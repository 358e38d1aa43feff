// A model's card.
import { remove, save, send } from "../api.js";
import { useGet } from "../data.js";
import { moment, percent } from "../format.js";
import { Card, Heading, Notice, Table, pending } from "../parts/basics.js";
import { Curves } from "../parts/curves.js";
import { DeleteButton } from "../parts/dialog.js";
import { Button } from "../parts/forms.js";
import { go, link } from "../router.js";
import { CaptionNext, Verdict } from "../teaching/verdict.js";
import { html } from "../ui.js";
import { TASKS } from "./models.js";

const MOST_BARS = 15;
const UNTRAINED = "It knows what its pretrained networks know. Training teaches it your scenes and words.";

export function ModelView({ id }) {
  const address = `models/${encodeURIComponent(id)}`;
  const model = useGet(address);
  if (!model.data) return pending(model);
  const { name, task, created_at, card } = model.data;
  if (!card) {
    return html`
      <${Heading} title=${name} note=${TASKS[task]} />
      <${Notice} title="Built in, untrained" text=${UNTRAINED}
        ><a class="button primary" href=${link("train")}>Train a model</a><//
      >
    `;
  }
  const { report, settings } = card;
  const figures = Object.entries({
    videos: card.videos,
    "with true boxes": card.videos_with_boxes || null,
    captions: card.captions,
    "model-written": card.model_written_captions || null,
    "labelled frames": report.labelled_frames,
    sentences: report.sentences,
    corrections: card.corrections,
  }).filter(([, value]) => value != null);
  const used = {
    ...settings,
    video_ids: settings.video_ids.length || null,
    [task === "graph" ? "locate" : "graph"]: null,
  };
  return html`
    <${Heading} title=${name} note="${TASKS[task]} · trained ${moment(created_at)} · seed ${card.seed}">
      <a class="button primary" href=${link("train", null, { again: name })}>Train again</a>
      <${Button} onClick=${async () => save(await send(`${address}/export`))}>Export<//>
      <${DeleteButton}
        name=${name}
        consequence="Its stored predictions are deleted too."
        onDelete=${() => remove(address).then(() => go(link("models")))}
      />
    <//>
    ${report.assessment && html`<${Verdict} assessment=${report.assessment} />`}
    ${
      report.assessment?.caption_next?.length > 0 &&
      html`<${CaptionNext} model=${name} stretches=${report.assessment.caption_next} />`
    }
    <div class="figures">
      ${figures.map(
        ([label, value]) =>
          html`<div class="card">
            <b>${value.toLocaleString()}</b>
            <p class="muted">${label}</p>
          </div>`,
      )}
    </div>
    <div class="pair">
      ${
        report.epochs.length > 0 &&
        html`<${Card} title="Loss by epoch"><${Curves} epochs=${report.epochs} bestEpoch=${report.best_epoch} /><//>`
      }
      <${Bars} title="Labels for each predicate" counts=${report.labels_per_predicate} />
      <${Bars} title="Words that the vocabulary lacks" counts=${report.unmapped_words} />
      <${Bars} title="Objects named but not found" counts=${report.unfound_objects} />
    </div>
    <${Card}
      ><details>
        <summary>Settings</summary>
        <${Table} label="Settings" rows=${flatten(used)} /></details
    ><//>
  `;
}

function Bars({ title, counts = {} }) {
  const ranked = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  if (!ranked.length) return null;
  const row = ([word, count]) =>
    html`<span>${word}</span><i style=${{ width: percent(count / (ranked[0][1] || 1)) }} /><span class="time"
        >${count.toLocaleString()}</span
      >`;
  return html`<${Card} title=${title}>
    <div class="bars">${ranked.slice(0, MOST_BARS).map(row)}</div>
    ${ranked.length > MOST_BARS && html`<p class="muted">and ${ranked.length - MOST_BARS} more</p>`}
  <//>`;
}

function flatten(settings, prefix = "") {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value == null || value.length === 0) return [];
    return value.constructor === Object
      ? flatten(value, `${prefix}${name}.`)
      : [[prefix + name, [value].flat().join(", ")]];
  });
}
