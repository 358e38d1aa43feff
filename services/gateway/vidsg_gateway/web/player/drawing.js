// Drawing a box on a picture, with the pointer or by typing its sides.
import { useMediaUrl } from "../data.js";
import { Field, objection } from "../parts/forms.js";
import { html, useRef, useState } from "../ui.js";
import { boxStyle } from "./overlay.js";

const SIDES = ["left", "top", "right", "bottom"];
const inPercent = (share) => String(Math.round(1000 * Math.min(1, Math.max(0, share))) / 10);

/** The box that a form's `BoxField` holds. */
export function boxIn(values) {
  const box = SIDES.map((side) => Math.round(10 * values[side]) / 1000);
  if (box[0] >= box[2] || box[1] >= box[3]) throw objection("The box has no area. Drag from one corner to the other.");
  return box;
}

/** `children` are the picture. */
export function BoxField({ aspect, box, children }) {
  const [sides, setSides] = useState(box?.map(inPercent) ?? ["", "", "", ""]);
  const corner = useRef(null);
  const pointAt = ({ clientX, clientY, currentTarget }) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  };
  function onPointerDown(event) {
    corner.current = pointAt(event);
    event.currentTarget.setPointerCapture(event.pointerId);
  }
  function onPointerMove(event) {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const [[x1, y1], [x2, y2]] = [corner.current, pointAt(event)];
    setSides([Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)].map(inPercent));
  }
  const field = (side, index) =>
    html`<${Field}
      label="${side[0].toUpperCase() + side.slice(1)}, %"
      name=${side}
      type="number"
      min="0"
      max="100"
      step="any"
      required
      value=${sides[index]}
      onInput=${({ target }) => setSides(sides.with(index, target.value))}
    />`;
  const style = { ...boxStyle(sides.map((side) => side / 100)), "--colour": "#ffd23f" };
  return html`
    <p class="muted">Drag a box on the picture, or type its sides.</p>
    <div class="stage">
      <div
        class="picture drawable"
        style=${{ "--aspect": aspect }}
        onPointerDown=${onPointerDown}
        onPointerMove=${onPointerMove}
      >
        ${children}${sides.every(Boolean) && html`<div class="box" style=${style} />`}
      </div>
    </div>
    <div class="row sides">${SIDES.map(field)}</div>
  `;
}

export function FrameBoxField({ video, timeS, box }) {
  const { data: url } = useMediaUrl(`videos/${video.id}/frame?time_s=${timeS}&size_px=1280`);
  return html`<${BoxField} aspect=${video.width / video.height} box=${box}>
    ${url && html`<img src=${url} alt="" draggable=${false} />`}
  <//>`;
}
