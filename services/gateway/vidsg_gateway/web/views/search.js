import { get } from "../api.js";
import { namesFor, useAll, useData, useGet, usePages } from "../data.js";
import { counted, firstName, scoreText, span } from "../format.js";
import { Card, Heading, More, Note, Notice, Triplet, pending } from "../parts/basics.js";
import { Field, SecondsField, Select, focus } from "../parts/forms.js";
import { Tile } from "../parts/tiles.js";
import { link, setQuery } from "../router.js";
import { html, useEffect, useState } from "../ui.js";

const FILTERS = ["dataset", "model", "min_score", "min_duration_s", "max_duration_s"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, null]));
const SUGGEST_AFTER_MS = 150;
const ADVICE = "Try other words, or a suggestion. If it does happen, open the video, say what happens, and train.";

export function SearchView({ query }) {
  const [datasets, models] = [useAll("datasets"), useAll("models")];
  const [typed, setTyped] = useState(query.q ?? "");
  const [searchCount, setSearchCount] = useState(0);
  const filters = Object.fromEntries(FILTERS.map((name) => [name, query[name]]));
  function search(changes) {
    if ("q" in changes) setTyped(changes.q);
    setQuery({ ...changes, pages: null }, { isStep: true });
    setSearchCount(searchCount + 1);
  }
  function submit(event) {
    event.preventDefault();
    search(Object.fromEntries(new FormData(event.currentTarget)));
  }
  const choice = (name, label, names) =>
    html`<${Select}
      label=${label}
      name=${name}
      choices=${[["", "All"], ...new Set([...names, query[name]].filter(Boolean))]}
      value=${query[name] ?? ""}
      onChoose=${(value) => search({ [name]: value })}
    />`;
  const number = (name) => ({
    key: `${name} ${query[name]}`,
    name,
    defaultValue: query[name] ?? "",
    placeholder: "Any",
  });
  const names = namesFor("graph", models.data ?? []);
  return html`
    <${Heading}
      title="Search"
      note="In your own words, across the videos of your data sets. “then” makes a sequence."
    />
    <${Card}>
      <form class="stack" role="search" onSubmit=${submit}>
        <div class="row">
          <input
            ref=${focus}
            type="search"
            name="q"
            class="large"
            aria-label="Search"
            placeholder="someone sits down"
            required
            autocomplete="off"
            maxlength="500"
            value=${typed}
            onInput=${({ target }) => setTyped(target.value)}
          />
          <button class="primary large">Search</button>
        </div>
        <${Suggestions}
          typed=${typed === query.q ? "" : typed}
          dataset=${query.dataset}
          onChoose=${(q) => search({ q })}
        />
        <div class="row">
          ${choice(
            "dataset",
            "Data set",
            (datasets.data ?? []).map(({ name }) => name),
          )}
          ${(names.length > 1 || query.model) && choice("model", "Model", names)}
          <${Field} label="Lowest score" type="number" min="0" max="1" step="any" ...${number("min_score")} />
          <${SecondsField} label="Shortest, in seconds" ...${number("min_duration_s")} />
          <${SecondsField} label="Longest, in seconds" ...${number("max_duration_s")} />
        </div>
      </form>
    <//>
    ${
      datasets.data?.length === 0
        ? html`<${Notice} title="Nothing to search yet" text="Search covers the videos that are kept in data sets.">
            <a class="button primary" href=${link("datasets")}>Add videos</a>
          <//>`
        : query.q &&
          html`<${Results} key=${searchCount} q=${query.q} filters=${filters} onUnfilter=${() => search(NO_FILTERS)} />`
    }
  `;
}

/** Queries that find something in this library. The last ones stay until the next arrive, so that nothing jumps. */
function Suggestions({ typed, dataset, onChoose }) {
  const [q, setQ] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setQ, SUGGEST_AFTER_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  const load = (signal) => get("search/suggestions", { q, dataset, limit: 8 }, signal);
  const { data } = useData(dataset, load, { version: q });
  const suggestion = ({ text }) =>
    html`<button key=${text} type="button" class="tag" onClick=${() => onChoose(text)}>${text}</button>`;
  return html`<div class="row suggestions" role="group" aria-label="Suggestions">
    ${data?.suggestions.map(suggestion)}
  </div>`;
}

function Results({ q, filters, onUnfilter }) {
  const found = usePages("search", { q, ...filters }, { field: "hits", everyS: null });
  if (!found.data) return pending(found);
  const { items, notes } = found.data;
  const hasFilters = Object.values(filters).some(Boolean);
  return html`
    ${notes.map((text) => html`<${Note} kind="warning" text=${text} />`)}
    ${
      items.length > 0 &&
      html`<p class="muted" role="status">${found.more && "The best "}${counted(items.length, "result")}</p>`
    }
    ${
      !items.length &&
      (hasFilters ? html`<${FilteredOut} q=${q} onUnfilter=${onUnfilter} />` : html`<${NothingFound} q=${q} />`)
    }
    <div class="tiles">${items.map((hit) => html`<${Hit} hit=${hit} q=${q} />`)}</div>
    <${More} list=${found} />
  `;
}

const NothingFound = ({ q }) =>
  html`<${Notice} title="Nothing found" text="No predicted video seems to show “${q}”. ${ADVICE}">
    <a class="button" href=${link("datasets")}>Open the data sets</a>
  <//>`;

function FilteredOut({ q, onUnfilter }) {
  const unfiltered = useGet("search", { q, limit: 1 }, { everyS: null });
  if (!unfiltered.data) return pending(unfiltered);
  if (!unfiltered.data.hits.length) return html`<${NothingFound} q=${q} />`;
  return html`<${Notice} title="The filters hide every result" text="“${q}” is found without them.">
    <button type="button" class="primary" onClick=${onUnfilter}>Clear the filters</button>
  <//>`;
}

function Hit({ hit, q }) {
  const { video, dataset, model, events, objects } = hit;
  // A hit's own score is raised by its appearance, but the lowest score applies to its labels too.
  const score = Math.min(...[hit, ...events, ...objects].map(({ score }) => score));
  const shown = events[0] ?? hit;
  const line = (event, index) =>
    html`<p>
      ${index > 0 && "then "}<${Triplet} words=${[event.subject_label, event.predicate, event.object_label]} />
    </p>`;
  const things = [...new Set(objects.map(({ label }) => firstName(label)))].join(", ");
  return html`<${Tile}
    href=${link("videos", video.id, { model, t: hit.start_s })}
    videoId=${video.id}
    timeS=${(shown.start_s + shown.end_s) / 2}
    badge=${hit.end_s > 0 && span(hit)}
  >
    ${events.length ? events.map(line) : html`<p>${things || `Looks like “${q}”`}</p>`}
    <b title=${video.path}>${video.name}</b>
    <small>${dataset} · ${scoreText(score)} by ${model}</small>
  <//>`;
}
