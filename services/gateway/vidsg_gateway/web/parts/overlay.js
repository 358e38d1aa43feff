// One frame's boxes and relations, over its picture.
import { fill, h, percent } from "../dom.js";
import { colourOf, firstName, relatedIds } from "./frames.js";

// More would hide the picture. The diagram has the rest.
const MOST_LINES = 5;
// In its own heights. Further off, a label would seem to belong to something else.
const FURTHEST_MOVE = 2.5;

export function boxStyle([x1, y1, x2, y2]) {
  return { left: percent(x1), top: percent(y1), width: percent(x2 - x1), height: percent(y2 - y1) };
}

export function drawFrame(overlay, { objects, relations }) {
  const centres = new Map(objects.map(({ id, box }) => [id, [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2]]));
  const pairs = Map.groupBy(relations, ({ subject, object }) => `${subject} ${object}`);
  const lines = [];
  const names = [];
  for (const pair of [...pairs.values()].slice(0, MOST_LINES)) {
    const [[x1, y1], [x2, y2]] = [centres.get(pair[0].subject), centres.get(pair[0].object)];
    const colour = colourOf(pair[0].subject);
    lines.push(
      h("line", { x1: percent(x1), y1: percent(y1), x2: percent(x2), y2: percent(y2), stroke: colour }),
      h("circle", { cx: percent(x1), cy: percent(y1), r: 3, fill: colour }),
      h("circle", { cx: percent(x2), cy: percent(y2), r: 5, fill: colourOf(pair[0].object) }),
    );
    const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
    const style = { left: percent(x), top: percent(y), translate: `${percent(-x)} -50%` };
    names.push(
      h(
        "span",
        { class: "relation", style },
        pair
          .slice(0, 3)
          .map(({ predicate }) => firstName(predicate))
          .join(", "),
      ),
    );
  }
  const boxes = objects.map(({ id, label, box }) =>
    h("div", { class: "box", style: { ...boxStyle(box), "--colour": colourOf(id) } }, h("span", {}, firstName(label))),
  );
  fill(overlay, boxes, h("svg", {}, lines), names);
  const related = relatedIds(relations);
  const tags = (isRelated) =>
    boxes.filter((_, index) => related.has(objects[index].id) === isRelated).map((box) => box.firstChild);
  separate([...tags(true), ...names, ...tags(false)], overlay.getBoundingClientRect());
}

/** Moves each label up or down, as little as keeps it on the picture and clear of those before it, or drops it. */
function separate(labels, picture) {
  const placed = [];
  const rects = labels.map((label) => label.getBoundingClientRect());
  for (const [index, { left, right, top: wanted, height }] of rects.entries()) {
    const neighbours = placed.filter((other) => other.left < right && left < other.right);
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
      labels[index].remove();
      continue;
    }
    labels[index].style.marginTop = `${top - wanted}px`;
    placed.push({ left, right, top, bottom: top + height });
  }
}
