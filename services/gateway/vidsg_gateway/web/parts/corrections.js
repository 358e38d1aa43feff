// The dialogs that fix a triplet, a span or a box. Each fills in a change's `replacement`.
import { mediaUrl } from "../api.js";
import { ask, clock, field, h, muted, row, span } from "../dom.js";
import { boxStyle } from "./overlay.js";

const number = (value, max) => h("input", { type: "number", min: 0, max, step: "any", value, required: true });

export function correctTriplet(change, correct) {
  const inputs = change.triplet.map((value) => h("input", { value, required: true }));
  const fields = ["Subject", "Predicate", "Object"].map((name, index) => field(name, inputs[index]));
  const save = () => correct({ ...change, replacement: inputs.map(({ value }) => value.trim()) });
  ask(
    "Fix the triplet",
    "Save",
    save,
    row(fields),
    muted("A new subject or object gets its box at the next labelling."),
  );
}

export function correctSpan(change, sentence, player, correct) {
  const [start, end] = [number(sentence.start_s ?? 0), number(sentence.end_s ?? player.durationS)];
  const save = () => correct({ ...change, replacement: [start.valueAsNumber, end.valueAsNumber] });
  const fields = row(field("Start, in seconds", start), field("End, in seconds", end));
  ask(
    "Fix the time",
    "Save",
    save,
    h("q", {}, sentence.text),
    fields,
    muted(`The video is at ${player.timeS.toFixed(1)} seconds.`),
  );
}

export async function correctBox(change, video, correct, signal) {
  const inputs = change.box.map((value) => number(Math.min(100, Math.max(0, Math.round(1000 * value) / 10)), 100));
  const typed = () => inputs.map((input) => input.valueAsNumber / 100);
  const outline = h("div", { class: "box", style: { ...boxStyle(change.box), "--colour": "#ffd23f" } });
  const redraw = () => Object.assign(outline.style, boxStyle(typed()));
  for (const input of inputs) input.oninput = redraw;

  const src = await mediaUrl(`videos/${video.id}/frame?time_s=${change.time_s}&size_px=1280`, signal);
  const picture = h(
    "div",
    { class: "picture drawable", style: { "--aspect": video.width / video.height } },
    h("img", { src, alt: "", draggable: "false" }),
    outline,
  );
  const pointAt = ({ clientX, clientY }) => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
  };
  let corner;
  picture.onpointerdown = (event) => {
    corner = pointAt(event);
    picture.setPointerCapture(event.pointerId);
  };
  picture.onpointermove = (event) => {
    if (!picture.hasPointerCapture(event.pointerId)) return;
    const [[x1, y1], [x2, y2]] = [corner, pointAt(event)];
    const box = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
    box.forEach((value, side) => (inputs[side].value = (100 * value).toFixed(1)));
    redraw();
  };
  const fields = ["Left", "Top", "Right", "Bottom"].map((name, side) => field(`${name}, %`, inputs[side]));
  const save = () => correct({ ...change, replacement: typed() });
  ask(
    `Fix the box of ${change.label}`,
    "Save",
    save,
    muted("Drag a new box, or type its sides."),
    h("div", { class: "stage" }, picture),
    row(fields),
  );
}

export function describeChange({ kind, triplet, sentence, label, time_s, replacement }) {
  if (kind === "triplet")
    return replacement ? `${triplet.join(" ")} → ${replacement.join(" ")}` : `Rejected ${triplet.join(" ")}`;
  if (kind === "box") return `${replacement ? "Moved" : "Rejected"} the box of ${label} at ${clock(time_s)}`;
  return replacement
    ? `“${sentence}” → ${span({ start_s: replacement[0], end_s: replacement[1] })}`
    : `Rejected the time of “${sentence}”`;
}
