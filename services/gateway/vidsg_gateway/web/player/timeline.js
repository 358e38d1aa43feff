// Lanes of bars on the video's clock. A click seeks, and a drag marks a stretch.
import { clock, percent, span } from "../format.js";
import { effect, html, useEffect, useRef } from "../ui.js";

// As shares of the timeline's width.
const NARROWEST_BAR = 0.015;
const SHORTEST_DRAG = 0.01;

const clamp = (share) => Math.min(1, Math.max(0, share));

/** Each bar's place. One that would touch another goes in a row below it, so that none is ever hidden. */
function layOut(bars, durationS) {
  const rowEnds = [];
  const places = bars
    .toSorted((a, b) => a.start_s - b.start_s)
    .map((bar) => {
      const width = durationS ? Math.max(NARROWEST_BAR, clamp((bar.end_s - bar.start_s) / durationS)) : 1;
      const left = durationS ? Math.min(bar.start_s / durationS, 1 - width) : 0;
      const free = rowEnds.findIndex((end) => end <= left + 1e-9);
      const row = free < 0 ? rowEnds.length : free;
      rowEnds[row] = left + width;
      return { bar, style: { left: percent(left), width: percent(width), "--row": row, "--colour": bar.colour } };
    });
  return [places, Math.max(1, rowEnds.length)];
}

/**
 * A group is `{ key, title, lanes }`, a lane `{ title, name, bars }`, and a bar `{ start_s, end_s, colour }`, perhaps
 * with a `kind` and `isChosen`. With `onMark`, a drag marks a stretch, which comes back as `marked`.
 */
export function Timeline({ player, groups, marked, onMark, onChoose }) {
  const durationS = player.video.is_still ? 0 : player.durationS;
  const [element, dragStart] = [useRef(null), useRef(null)];
  useEffect(() => {
    const { style } = element.current;
    return effect(() => style.setProperty("--now", percent(player.timeS.value / (durationS || 1))));
  }, [player, durationS]);

  const shareAt = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamp((clientX - left) / width);
  };
  const pointer = {
    onPointerDown: (event) => (dragStart.current = shareAt(event)),
    onPointerMove(event) {
      const ends = [dragStart.current, shareAt(event)];
      if (!onMark || event.buttons !== 1 || ends[0] == null || Math.abs(ends[0] - ends[1]) < SHORTEST_DRAG) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      const [start_s, end_s] = ends.sort((a, b) => a - b).map((share) => Math.floor(10 * share * durationS) / 10);
      if (start_s < end_s) onMark({ start_s, end_s });
    },
    onPointerUp(event) {
      if (dragStart.current != null && event.target === event.currentTarget) player.seek(shareAt(event) * durationS);
      dragStart.current = null;
    },
  };
  const mark =
    marked &&
    html`<i
      class="marked"
      style=${{ left: percent(marked.start_s / durationS), right: percent(1 - marked.end_s / durationS) }}
    />`;

  function lane({ title, name, bars }) {
    const [places, rowCount] = layOut(bars, durationS);
    const button = ({ bar, style }) => {
      const onClick = () => {
        player.seek(bar.start_s);
        onChoose?.(bar);
      };
      const label = [bar.name ?? name, durationS > 0 && span(bar), bar.note].filter(Boolean).join(", ");
      const classes = `bar ${bar.kind ?? ""} ${bar.isChosen ? "chosen" : ""}`;
      return html`<button class=${classes} title=${label} aria-label=${label} style=${style} onClick=${onClick} />`;
    };
    return html`
      <div class="lane" title=${name}>${title}</div>
      <div class="track" style=${{ "--rows": rowCount }} ...${pointer}>${places.map(button)}${mark}</div>
    `;
  }
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => html`<span>${clock(share * durationS)}</span>`);
  return html`<div ref=${element} class="timeline">
    ${durationS > 0 && html`<div class="ruler">${ticks}</div>`}
    ${groups.map(
      ({ key, title, lanes }) =>
        html`<div key=${key} class="lanes">${title && html`<div class="who">${title}</div>`}${lanes.map(lane)}</div>`,
    )}
  </div>`;
}
