// The controls of the filter, which lives in the address.
import { firstName } from "../format.js";
import { Field, Select } from "../parts/forms.js";
import { setQuery } from "../router.js";
import { html, useMemo } from "../ui.js";

export const clearFilters = () => setQuery({ min_score: null, subject: null, predicate: null, object: null });

function choicesOf(panes) {
  const things = new Map(panes.flatMap(({ things }) => [...things]));
  const events = panes.flatMap(({ graph }) => graph.events);
  const labelled = (labels) =>
    [...new Set(labels)]
      .filter(Boolean)
      .sort()
      .map((label) => [label, firstName(label)]);
  const subjects = [...new Set(events.map(({ subject }) => subject))].sort((a, b) => a - b);
  return {
    subject: subjects.map((id) => [String(id), things.get(id)?.name ?? String(id)]),
    predicate: labelled(events.map(({ predicate }) => predicate)),
    object: labelled([...[...things.values()].map(({ label }) => label), ...events.map((event) => event.object_label)]),
  };
}

export function Filters({ panes, filter }) {
  const choices = useMemo(() => choicesOf(panes), [panes[0].graph, panes[1]?.graph]);
  function choice(name, label) {
    const value = String(filter[name] ?? "");
    // A filter that came with the address applies even if this graph lacks it, and so must show.
    const stray = value && !choices[name].some(([known]) => known === value) ? [value] : [];
    const all = [["", "All"], ...choices[name], ...stray];
    return html`<${Select}
      label=${label}
      choices=${all}
      value=${value}
      onChoose=${(chosen) => setQuery({ [name]: chosen })}
    />`;
  }
  return html`
    ${choice("subject", "Who")}${choice("predicate", "Does")}${choice("object", "Object")}
    <${Field} label="Lowest score ${filter.min_score.toFixed(2)}">
      <input
        type="range"
        max="1"
        step="0.01"
        value=${filter.min_score}
        onInput=${({ target }) => setQuery({ min_score: target.valueAsNumber || null })}
      />
    <//>
  `;
}
