// A scene's boxes, relations and actions, over its picture.
import { firstName, percent, phrase } from "../format.js";
import { html, useEffect, useLayoutEffect, useRef } from "../ui.js";
import { colourOf, involvedIds } from "./frames.js";

// More would hide the picture. The diagram has the rest.
const MOST_LINES = 5;
const MOST_WORDS = 3;
// In its own heights. Further off, a label would seem to belong to something else.
const FURTHEST_MOVE = 2.5;

export function boxStyle([x1, y1, x2, y2]) {
  return { left: percent(x1), top: percent(y1), width: percent(x2 - x1), height: percent(y2 - y1) };
}

const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

/** Labels with a lower `rank` get their place first. */
function Label({ at: [x, y], shift, rank, colour, children, ...attributes }) {
  const style = { left: percent(x), top: percent(y), translate: shift, "--colour": colour };
  return html`<span style=${style} data-rank=${rank} ...${attributes}>${children}</span>`;
}

export function Overlay({ scene: { objects, statements } }) {
  const element = useRef(null);
  useLayoutEffect(() => separate(element.current));
  useEffect(() => {
    const observer = new ResizeObserver(([{ target }]) => separate(target));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  const boxOf = new Map(objects.map(({ id, box }) => [id, box]));
  const involved = involvedIds(statements);
  const { relations = [], actions = [] } = Object.groupBy(
    statements.filter(({ subject }) => boxOf.has(subject)),
    ({ object }) => (object == null ? "actions" : "relations"),
  );
  const pairs = [...Map.groupBy(relations, ({ subject, object }) => `${subject} ${object}`).values()]
    .slice(0, MOST_LINES)
    .map((pair) => ({ ...pair[0], words: pair.slice(0, MOST_WORDS).map(({ predicate }) => firstName(predicate)) }));
  const endsOf = ({ subject, object }) => [...centreOf(boxOf.get(subject)), ...centreOf(boxOf.get(object))];

  const line = (pair) => {
    const [x1, y1, x2, y2] = endsOf(pair).map(percent);
    return html`
      <line x1=${x1} y1=${y1} x2=${x2} y2=${y2} stroke=${colourOf(pair.subject)} />
      <circle cx=${x1} cy=${y1} r="3" fill=${colourOf(pair.subject)} />
      <circle cx=${x2} cy=${y2} r="5" fill=${colourOf(pair.object)} />
    `;
  };
  const relation = (pair) => {
    const [x, y] = centreOf(endsOf(pair));
    return html`<${Label} class="relation" rank="2" at=${[x, y]} shift="${percent(-x)} -50%"
      >${pair.words.join(", ")}<//
    >`;
  };
  // What takes part in no event recedes, unless nothing does.
  const isIdle = (id) => statements.length > 0 && !involved.has(id);
  const outline = ({ id, name, box }) =>
    html`<div
      class="box ${isIdle(id) ? "idle" : ""}"
      data-name=${name}
      style=${{ ...boxStyle(box), "--colour": colourOf(id) }}
    />`;
  const name = ({ id, name, label, box }) =>
    isIdle(id)
      ? html`<${Label} class="idle" rank="3" at=${box}>${firstName(label)}<//>`
      : html`<${Label} class="name" rank="0" at=${box} shift="0 -100%" colour=${colourOf(id)}>${name}<//>`;
  const action = ([subject, own]) => {
    const [left, , , bottom] = boxOf.get(subject);
    const words = own.slice(0, MOST_WORDS).map(({ predicate, object_name }) => phrase(predicate, object_name));
    return html`<${Label} class="action" rank="1" at=${[left, bottom]} colour=${colourOf(subject)}
      >${words.join(", ")}<//
    >`;
  };

  return html`<div ref=${element} class="overlay" aria-hidden="true">
    ${objects.map(outline)}
    <svg>${pairs.map(line)}</svg>
    ${objects.map(name)} ${[...Map.groupBy(actions, ({ subject }) => subject)].map(action)} ${pairs.map(relation)}
  </div>`;
}

/** Moves each label as little as keeps it on the picture and clear of those before it, or hides it. */
function separate(overlay) {
  const labels = [...overlay.querySelectorAll("span")].sort((a, b) => a.dataset.rank - b.dataset.rank);
  for (const label of labels) Object.assign(label.style, { margin: "", display: "" });
  const picture = overlay.getBoundingClientRect();
  const placed = [];
  for (const [label, rect] of labels.map((label) => [label, label.getBoundingClientRect()])) {
    const { top: wanted, width, height } = rect;
    const left = Math.max(picture.left, Math.min(rect.left, picture.right - width));
    const neighbours = placed.filter((other) => other.left < left + width && left < other.right);
    const isFree = (top) =>
      Math.abs(top - wanted) <= FURTHEST_MOVE * height &&
      top >= picture.top &&
      top + height <= picture.bottom &&
      neighbours.every((other) => top >= other.bottom || top + height <= other.top);
    const edges = neighbours.flatMap((other) => [other.bottom + 1, other.top - height - 1]);
    const [top] = [wanted, picture.top, picture.bottom - height, ...edges]
      .filter(isFree)
      .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    if (top === undefined) {
      label.style.display = "none";
      continue;
    }
    label.style.margin = `${top - wanted}px 0 0 ${left - rect.left}px`;
    placed.push({ left, right: left + width, top, bottom: top + height });
  }
}
