// One frame's graph as nodes and edges: the busiest things on the left, and a row for each relation.
import { fill, h, muted } from "../dom.js";
import { colourOf, firstName } from "./frames.js";

const WIDTH = 380;
const NODE_WIDTH = 96;
const ROW_HEIGHT = 40;

export function diagram(player, frameOf) {
  const element = h("div", { class: "diagram" });
  let drawn;
  player.onTime((timeS) => {
    const frame = frameOf(timeS);
    const content = JSON.stringify([frame.relations, frame.objects.map(({ id }) => id)]);
    if (content !== drawn) fill(element, draw(frame));
    drawn = content;
  });
  return element;
}

function draw({ objects, relations }) {
  const labelOf = new Map(objects.map(({ id, label }) => [id, firstName(label)]));
  const weight = (id) =>
    relations.reduce((sum, r) => sum + 1.1 * (r.subject === id) + (r.object === id), 0) - id * 1e-6;
  const edges = relations
    .map((relation) => {
      const [left, right] = [relation.subject, relation.object].sort((a, b) => weight(b) - weight(a));
      return { ...relation, left, right };
    })
    .sort((a, b) => a.left - b.left || a.right - b.right || a.predicate.localeCompare(b.predicate))
    .map((edge, index) => ({ ...edge, y: (index + 0.7) * ROW_HEIGHT }));
  const [leftY, rightY] = [placeColumn(edges, "left"), placeColumn(edges, "right")];
  const height = Math.max(...edges.map(({ y }) => y), ...leftY.values(), ...rightY.values()) + ROW_HEIGHT / 2;

  const node =
    (x) =>
    ([id, y]) => {
      const label = labelOf.get(id);
      const squeeze = label.length > 12 ? { textLength: NODE_WIDTH - 12, lengthAdjust: "spacingAndGlyphs" } : {};
      const shape = h("rect", { x, y: y - 15, width: NODE_WIDTH, height: 30, rx: 15, fill: colourOf(id) });
      return h("g", { class: "node" }, shape, h("text", { x: x + NODE_WIDTH / 2, y: y + 4.5, ...squeeze }, label));
    };
  const edge = ({ subject, left, right, predicate, score, y }) => {
    const [x1, x2, y1, y2] = [NODE_WIDTH, WIDTH - NODE_WIDTH, leftY.get(left), rightY.get(right)];
    const d = `M${x1} ${y1}h8C${x1 + 28} ${y1} ${x1 + 14} ${y} ${x1 + 38} ${y}H${x2 - 38}C${x2 - 14} ${y} ${x2 - 28} ${y2} ${x2 - 8} ${y2}h8`;
    const arrow = subject === left ? `M${x2 - 38} ${y}l-8-4v8z` : `M${x1 + 38} ${y}l8-4v8z`;
    const words = h("text", { x: WIDTH / 2, y: y - 8 }, firstName(predicate), h("tspan", { dx: 5 }, score.toFixed(2)));
    return h("g", { class: "edge" }, h("path", { d }), h("path", { class: "arrow", d: arrow }), words);
  };
  const spoken = edges.map((e) => `${labelOf.get(e.subject)} ${e.predicate} ${labelOf.get(e.object)}`).join("; ");
  const drawing = h(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": spoken },
    edges.map(edge),
    [...leftY].map(node(0)),
    [...rightY].map(node(WIDTH - NODE_WIDTH)),
  );
  const alone = objects.filter(({ id }) => !leftY.has(id) && !rightY.has(id));
  const chips = alone.map(({ id }) =>
    h("span", { class: "chip", style: { "--colour": colourOf(id) } }, labelOf.get(id)),
  );
  return [edges.length ? drawing : muted("No relations in this frame."), h("div", { class: "row" }, chips)];
}

/** Each node level with the middle of its edges, but clear of the node above. */
function placeColumn(edges, side) {
  const middles = [...Map.groupBy(edges, (edge) => edge[side])].map(([id, own]) => [id, (own[0].y + own.at(-1).y) / 2]);
  let lowest = -Infinity;
  return new Map(
    middles.sort((a, b) => a[1] - b[1]).map(([id, y]) => [id, (lowest = Math.max(y, lowest + ROW_HEIGHT - 4))]),
  );
}
