// How a trained model compares with its base, and what it is least sure of.
import { counted, firstName, span } from "../format.js";
import { Card, Table } from "../parts/basics.js";
import { Tile } from "../parts/tiles.js";
import { html } from "../ui.js";
import { unsureLink } from "./teach.js";

const KINDS = { better: "succeeded", "no better": "partly", "too few to tell": "queued" };
const MEASURES = {
  precision: "Precision: how much of what it says is true",
  recall: "Recall: how much of what happens it says",
  f1: "F1: both in one figure",
};

export const VerdictTag = ({ verdict }) => html`<span class="tag ${KINDS[verdict]}">${verdict}</span>`;

/** A locator's assessment has only the verdict and its summary. */
export function Verdict({ assessment: { verdict, summary, before, after, predicates, held_out_videos } }) {
  const figures =
    predicates &&
    held_out_videos > 0 &&
    Object.entries(MEASURES).map(([name, title]) => [
      title,
      `${before[name].toFixed(0)}%`,
      `${after[name].toFixed(0)}%`,
    ]);
  const row = ({ predicate, wordings, videos, before, after, verdict, keeps_base }) => [
    html`<div class="row">
      <b title=${wordings.join(", ")}>${firstName(predicate)}</b><${VerdictTag} verdict=${verdict} />
      ${keeps_base && html`<small>as in the base</small>`}
    </div>`,
    videos,
    `${before.found} → ${after.found}`,
    `${before.falsely_raised} → ${after.falsely_raised}`,
  ];
  return html`<${Card} title=${html`Against its base: <${VerdictTag} verdict=${verdict} />`}>
    <p>${summary}</p>
    ${
      figures &&
      html`<${Table}
        label="Held-out scores"
        headers=${[`On ${counted(held_out_videos, "held-out video")}`, "Base", "Trained"]}
        rows=${figures}
      />`
    }
    ${
      predicates?.length > 0 &&
      html`<${Table}
        label="Each action"
        headers=${["Action", "Videos", "Found", "Falsely raised"]}
        rows=${predicates.map(row)}
      />`
    }
  <//>`;
}

export function CaptionNext({ model, stretches }) {
  const tile = (stretch, index) =>
    html`<${Tile}
      href=${unsureLink(model, stretches, index)}
      videoId=${stretch.video_id}
      timeS=${(stretch.start_s + stretch.end_s) / 2}
      badge=${stretch.end_s > 0 && span(stretch)}
    >
      <b>${firstName(stretch.predicate)}?</b><small>${stretch.video_name}</small>
    <//>`;
  return html`
    <div>
      <h2>Least sure of</h2>
      <p class="muted">Answer these, then train again.</p>
    </div>
    <div class="tiles">${stretches.map(tile)}</div>
  `;
}
