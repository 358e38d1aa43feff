// Events as the timeline's lanes: a group for each subject, and in it a lane for each thing that it does.
import { firstName, phrase, scoreText } from "../format.js";
import { Triplet } from "../parts/basics.js";
import { html } from "../ui.js";
import { colourOf } from "./frames.js";

/** `describe(event)` gives further fields of its bar. `onPick(id)` is called when a subject's name is pressed. */
export function groupsOf(events, things, { describe, picked, onPick } = {}) {
  const inOrder = events.toSorted((a, b) => a.start_s - b.start_s);
  const bySubject = [...Map.groupBy(inOrder, ({ subject }) => subject)].sort(([a], [b]) => a - b);
  return bySubject.map(([id, own]) => {
    const who = things.get(id)?.name ?? firstName(own[0].subject_label);
    const bar = (event) => ({
      start_s: event.start_s,
      end_s: event.end_s,
      colour: colourOf(event.object ?? id),
      name: phrase(who, event.predicate, things.get(event.object)?.name ?? event.object_label),
      note: `score ${scoreText(event.score)}`,
      event,
      ...describe?.(event),
    });
    const lanes = [...Map.groupBy(own, (event) => `${event.predicate}\n${event.object_label}`).values()].map(
      (alike) => ({
        title: html`<${Triplet} words=${[null, alike[0].predicate, alike[0].object_label]} />`,
        name: phrase(alike[0].predicate, alike[0].object_label),
        bars: alike.map(bar),
      }),
    );
    const style = { "--colour": colourOf(id) };
    const title = onPick
      ? html`<button
          type="button"
          class="chip"
          style=${style}
          title="Show only this one"
          aria-pressed=${picked === id}
          onClick=${() => onPick(picked === id ? null : id)}
        >
          ${who}
        </button>`
      : html`<span class="chip" style=${style}>${who}</span>`;
    return { key: id, title, lanes };
  });
}
