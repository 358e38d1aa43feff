// A training's losses by epoch.
import { html } from "../ui.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [480, 230, 48, 14, 12, 28];
const SERIES = { training_loss: "training", validation_loss: "validation" };

export function Curves({ epochs, bestEpoch }) {
  const losses = epochs.flatMap((figures) => Object.keys(SERIES).map((name) => figures[name])).filter(Number.isFinite);
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const [first, last] = [epochs[0].epoch, epochs.at(-1).epoch];
  const x = (epoch) => LEFT + ((WIDTH - LEFT - RIGHT) * (epoch - first)) / (last - first || 1);
  const y = (loss) => HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * (loss - low)) / (high - low || 1);

  const levels = [...new Set([low, (low + high) / 2, high])].map(
    (loss) => html`
      <line x1=${LEFT} x2=${WIDTH - RIGHT} y1=${y(loss)} y2=${y(loss)} />
      <text x=${LEFT - 8} y=${y(loss) + 4} text-anchor="end">${loss.toPrecision(3)}</text>
    `,
  );
  const ticks = epochs
    .filter((_, index) => index % Math.ceil(epochs.length / 10) === 0)
    .map(({ epoch }) => html`<text x=${x(epoch)} y=${HEIGHT - 8} text-anchor="middle">${epoch}</text>`);
  const measured = Object.entries(SERIES).filter(([name]) => Number.isFinite(epochs.at(-1)[name]));
  const lines = measured.map(([name, kind]) => {
    const points = epochs.filter((e) => Number.isFinite(e[name])).map((e) => [x(e.epoch), y(e[name]), e.epoch]);
    return html`<g class=${kind}>
      <polyline points=${points.map((point) => point.slice(0, 2)).join(" ")} />
      ${points.map(([cx, cy, epoch]) => html`<circle cx=${cx} cy=${cy} r=${epoch === bestEpoch ? 5 : 2.5} />`)}
    </g>`;
  });
  const legend = measured.map(
    ([name, kind]) => html`<span class="chip ${kind}">${kind} ${epochs.at(-1)[name].toPrecision(3)}</span>`,
  );
  return html`<div class="curves">
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Loss by epoch">${levels}${ticks}${lines}</svg>
    <div class="row">${legend}</div>
  </div>`;
}
