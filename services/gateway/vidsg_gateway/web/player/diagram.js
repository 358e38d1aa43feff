// A scene as nodes and edges: subjects on the left, and a row for each relation or action.
import { firstName, phrase, scoreText } from "../format.js";
import { html } from "../ui.js";
import { colourOf, involvedIds } from "./frames.js";

const WIDTH = 380;
const NODE_WIDTH = 96;
const ROW_HEIGHT = 40;
const MOST_ROWS = 10;

export function Diagram({ scene: { objects, statements } }) {
  // An object with no box is a node of its own for each subject, and an action with no object ends in none.
  const rightOf = ({ subject, object, object_name }) => object ?? (object_name ? `${subject} ${object_name}` : "");
  const edges = statements
    .slice(0, MOST_ROWS)
    .map((statement) => ({ ...statement, left: statement.subject, right: String(rightOf(statement)) }))
    .sort((a, b) => a.left - b.left || a.right.localeCompare(b.right) || a.predicate.localeCompare(b.predicate))
    .map((edge, index) => ({ ...edge, y: (index + 0.7) * ROW_HEIGHT }));
  const involved = involvedIds(edges);
  const others = objects.filter(({ id }) => !involved.has(id));
  const kinds = [...Map.groupBy(others, ({ label }) => firstName(label))]
    .map(([kind, { length }]) => (length > 1 ? `${kind} ×${length}` : kind))
    .sort();
  return html`<div class="diagram">
    ${edges.length ? html`<${Drawing} edges=${edges} />` : html`<p class="muted">Nothing happens in this frame.</p>`}
    ${
      statements.length > MOST_ROWS && html`<small>and ${statements.length - MOST_ROWS} more, with lower scores</small>`
    }
    ${kinds.length > 0 && html`<small>${edges.length ? "Also in view" : "In view"}: ${kinds.join(", ")}</small>`}
  </div>`;
}

function Node({ x, y, name, id }) {
  const squeeze = name.length > 12 ? { textLength: NODE_WIDTH - 12, lengthAdjust: "spacingAndGlyphs" } : {};
  return html`<g class="node ${id == null ? "unboxed" : ""}">
    <rect x=${x} y=${y - 15} width=${NODE_WIDTH} height="30" rx="15" fill=${id == null ? "none" : colourOf(id)} />
    <text x=${x + NODE_WIDTH / 2} y=${y + 4.5} ...${squeeze}>${name}</text>
  </g>`;
}

function Drawing({ edges }) {
  const lefts = placeColumn(edges, "left");
  const rights = placeColumn(
    edges.filter(({ right }) => right),
    "right",
  );
  const height = Math.max(...[...edges, ...lefts.values(), ...rights.values()].map(({ y }) => y)) + ROW_HEIGHT / 2;
  const [x1, x2] = [NODE_WIDTH, WIDTH - NODE_WIDTH];
  const edge = ({ left, right, predicate, score, y }) => {
    const [y1, y2] = [lefts.get(left).y, rights.get(right)?.y];
    const start = `M${x1} ${y1}h8C${x1 + 28} ${y1} ${x1 + 14} ${y} ${x1 + 38} ${y}H${x2 - 38}`;
    return html`<g class="edge">
      <path d=${right ? `${start}C${x2 - 14} ${y} ${x2 - 28} ${y2} ${x2 - 8} ${y2}h8` : start} />
      ${
        right ? html`<path class="arrow" d="M${x2 - 38} ${y}l-8-4v8z" />` : html`<circle cx=${x2 - 38} cy=${y} r="3" />`
      }
      <text x=${WIDTH / 2} y=${y - 8}>${firstName(predicate)}<tspan dx="5">${scoreText(score)}</tspan></text>
    </g>`;
  };
  const spoken = edges.map((edge) => phrase(edge.subject_name, edge.predicate, edge.object_name)).join("; ");
  return html`<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label=${spoken}>
    ${edges.map(edge)}
    ${[...lefts.values()].map(
      ({ y, edge }) => html`<${Node} x=${0} y=${y} name=${edge.subject_name} id=${edge.subject} />`,
    )}
    ${[...rights.values()].map(
      ({ y, edge }) => html`<${Node} x=${x2} y=${y} name=${edge.object_name} id=${edge.object} />`,
    )}
  </svg>`;
}

/** Each node level with the middle of its edges, but clear of the node above. */
function placeColumn(edges, side) {
  const nodes = [...Map.groupBy(edges, (edge) => edge[side]).values()]
    .map((own) => ({ edge: own[0], y: (own[0].y + own.at(-1).y) / 2 }))
    .sort((a, b) => a.y - b.y);
  let lowest = -Infinity;
  for (const node of nodes) node.y = lowest = Math.max(node.y, lowest + ROW_HEIGHT - 4);
  return new Map(nodes.map((node) => [node.edge[side], node]));
}
