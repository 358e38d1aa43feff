// What is shown of a scene graph at a time. Filters apply to events, and the picture, the diagram and the timeline all
// show those same events. `vidsg_core.event_filter` has the same rule, for exports.
import { firstName } from "../format.js";

// The same colours as in drawn videos.
const PALETTE = "#ff8a80 #ffd23f #4cc9f0 #7ae582 #ff8fd0 #ffa552 #b9a2ff #3fe0c5 #d4ee5b #8fb4ff".split(" ");
// Players round their time down a little.
const ROUNDING_S = 0.002;
export const NO_FRAME = { objects: [], relations: [], actions: [] };

export const colourOf = (id) => PALETTE[id % PALETTE.length];
export const involvedIds = (statements) => new Set(statements.flatMap(({ subject, object }) => [subject, object]));

/** Every thing in the frames, by id. Things of a kind are told apart by their id, as in "person 2". */
export function thingsIn(frames) {
  const labels = new Map(frames.flatMap(({ objects }) => objects.map(({ id, label }) => [id, label])));
  const kinds = Map.groupBy(labels.values(), (label) => label);
  const nameOf = (id, label) => (kinds.get(label).length > 1 ? `${firstName(label)} ${id}` : firstName(label));
  return new Map([...labels].map(([id, label]) => [id, { label, name: nameOf(id, label) }]));
}

/** The index of the last frame at or before a time, or -1. */
export function frameIndex(frames, timeS) {
  let [low, high] = [0, frames.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (frames[middle].time_s <= timeS + ROUNDING_S) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The frame's objects at a time, with their boxes moved part of the way to where they are next. */
function objectsAt(frames, index, timeS) {
  const [frame, next] = [frames[index], frames[index + 1]];
  if (!next) return frame.objects;
  const share = Math.max(0, (timeS - frame.time_s) / (next.time_s - frame.time_s));
  return frame.objects.map((thing) => {
    const { box } = next.objects.find(({ id }) => id === thing.id) ?? thing;
    return { ...thing, box: thing.box.map((value, side) => value + share * (box[side] - value)) };
  });
}

export function filterOf({ min_score, subject, predicate, object }) {
  return { min_score: Number(min_score) || 0, subject: subject ? Number(subject) : undefined, predicate, object };
}

export const isFiltered = ({ min_score, ...choices }) => min_score > 0 || Object.values(choices).some((v) => v != null);

const allows = (choice, ...values) => choice == null || values.includes(choice);

export const passes = (event, filter) =>
  event.score >= filter.min_score &&
  allows(filter.subject, event.subject) &&
  allows(filter.predicate, event.predicate) &&
  allows(filter.object, event.subject_label, event.object_label);

/**
 * A scene is `{ objects, statements }`. Each object has a `name`. A statement is a relation or an action, with its
 * `subject_name` and `object_name`; its `object` is null unless that has a box now. The best come first.
 */
export function sceneOf(objects, statements, things) {
  const boxed = new Set(objects.map(({ id }) => id));
  const named = (statement) => ({
    ...statement,
    object: boxed.has(statement.object) ? statement.object : null,
    subject_name: things.get(statement.subject)?.name ?? firstName(statement.subject_label),
    object_name: things.get(statement.object)?.name ?? firstName(statement.object_label),
  });
  return {
    objects: objects.map((thing) => ({ ...thing, name: things.get(thing.id).name })),
    statements: statements.map(named).sort((a, b) => b.score - a.score),
  };
}

export const sceneOfFrame = ({ objects, relations, actions = [] }, things) =>
  sceneOf(objects, [...relations, ...actions], things);

/** `events` have passed `filter`. */
export function sceneAt({ frames, events, things, filter }, timeS) {
  const index = frameIndex(frames, timeS);
  if (index < 0) return sceneOf([], [], things);
  const { time_s } = frames[index];
  const now = events.filter(
    ({ start_s, end_s }) => start_s <= time_s && (time_s < end_s - 0.001 || time_s === start_s),
  );
  const involved = involvedIds(now);
  const standsAlone = ({ id, label }) =>
    !filter.predicate && allows(filter.subject, id) && allows(filter.object, label);
  const objects = objectsAt(frames, index, timeS).filter((thing) => involved.has(thing.id) || standsAlone(thing));
  return sceneOf(objects, now, things);
}
