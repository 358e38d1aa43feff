import { get, getAll, namesFor } from "../api.js";
import { card, counted, field, form, go, h, heading, link, muted, notice, row, select, span, triplet } from "../dom.js";
import { thumbnail, tile } from "../parts/widgets.js";

const EXAMPLES = ["person holding cup", "sitting on", "laptop", "opening door then sitting on sofa"];
const MOST_HITS = 48;

export async function searchView({ query, signal }) {
  const [datasets, models] = await Promise.all([getAll("datasets"), getAll("models")]);
  const names = namesFor("graph", models);
  const number = (name, max) =>
    h("input", { type: "number", name, min: 0, max, step: "any", value: query[name], placeholder: "Any" });
  const words = h("input", {
    type: "search",
    name: "q",
    class: "large",
    value: query.q,
    required: true,
    autofocus: true,
    "aria-label": "Search",
    placeholder: EXAMPLES[0],
  });
  const filters = row(
    field("Data set", select({ name: "dataset" }, [["", "All"], ...datasets.map(({ name }) => name)], query.dataset)),
    names.length > 1 && field("Model", select({ name: "model" }, [["", "All"], ...names], query.model)),
    field("Lowest score", number("min_score", 1)),
    field("Shortest, in seconds", number("min_duration_s")),
    field("Longest, in seconds", number("max_duration_s")),
  );
  const search = async (values) => go(link("search", null, values));
  const examples = row(
    muted("Try"),
    EXAMPLES.map((q) => h("a", { class: "tag", href: link("search", null, { q }) }, q)),
  );
  return [
    heading(
      "Search",
      "Events in the predicted videos of your data sets. Any part may be left out; “then” makes a sequence.",
    ),
    card(
      null,
      form({ class: "stack" }, search, row(words, h("button", { class: "primary large" }, "Search")), filters),
    ),
    query.q
      ? await get("search", { ...query, limit: MOST_HITS }).then(
          (result) => hits(result, signal),
          (error) => notice(error.title, error.message),
        )
      : examples,
  ];
}

function hits({ hits, unknown_words }, signal) {
  if (!hits.length) {
    const unknown = unknown_words.length > 0 && `No stored event has a label like “${unknown_words.join("”, “")}”. `;
    return notice("Nothing found", [unknown, "Search covers data sets' videos once they have been predicted."]);
  }
  const tiles = hits.map((hit) =>
    tile(
      link("videos", hit.video.id, { model: hit.model, t: hit.start_s }),
      thumbnail(hit.video.id, (hit.events[0].start_s + hit.events[0].end_s) / 2, signal),
      span(hit),
      hit.events.map((event, index) =>
        h("p", {}, index > 0 && "then ", triplet(event.subject_label, event.predicate, event.object_label)),
      ),
      h("small", { title: hit.video.path }, `${hit.dataset} / ${hit.video.name}`),
      h("small", {}, `${hit.score.toFixed(2)} by ${hit.model}`),
    ),
  );
  return [
    muted(hits.length < MOST_HITS ? counted(hits.length, "result") : `The best ${MOST_HITS} results`),
    h("div", { class: "tiles" }, tiles),
  ];
}
