import { useAll } from "../data.js";
import { counted, moment } from "../format.js";
import { Heading, pending } from "../parts/basics.js";
import { Tile } from "../parts/tiles.js";
import { link } from "../router.js";
import { VerdictTag } from "../teaching/verdict.js";
import { html } from "../ui.js";

export const TASKS = { graph: "Predicts scene graphs", locate: "Locates sentences" };

export function ModelsView() {
  const models = useAll("models");
  const tile = ({ name, task, card, created_at }) =>
    html`<${Tile} key=${name} href=${link("models", name)}>
      <b>${name}</b>
      <small>${TASKS[task]}</small>
      <small>${card ? `${counted(card.videos, "video")} · ${moment(created_at)}` : "Built in, untrained"}</small>
      ${card?.report.assessment && html`<p><${VerdictTag} verdict=${card.report.assessment.verdict} /></p>`}
    <//>`;
  return html`
    <${Heading} title="Models" note="To compare two, open a video and choose “Compare with”.">
      <a class="button primary" href=${link("train")}>Train a model</a>
    <//>
    ${pending(models) ?? html`<div class="tiles">${models.data.map(tile)}</div>`}
  `;
}
