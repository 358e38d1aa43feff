// Scene graphs between and around their sampled frames.

// The same colours as in drawn videos.
const PALETTE = [
  "#ff8a80",
  "#ffd23f",
  "#4cc9f0",
  "#7ae582",
  "#ff8fd0",
  "#ffa552",
  "#b9a2ff",
  "#3fe0c5",
  "#d4ee5b",
  "#8fb4ff",
];
const MOST_RELATIONS = 10;
export const NO_FRAME = { objects: [], relations: [] };

export const colourOf = (id) => PALETTE[id % PALETTE.length];
export const firstName = (label) => label.split("/")[0];
export const relatedIds = (relations) => new Set(relations.flatMap(({ subject, object }) => [subject, object]));

/** The index of the last frame at or before a time, or -1. Players round their time down a little. */
export function frameIndex(frames, timeS) {
  let [low, high] = [0, frames.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (frames[middle].time_s <= timeS + 0.002) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The frame at a time, with its boxes moved part of the way to where they are next. */
export function frameAt(frames, timeS) {
  const index = frameIndex(frames, timeS);
  const [frame = NO_FRAME, next] = [frames[index], frames[index + 1]];
  if (index < 0 || !next) return frame;
  const share = Math.max(0, (timeS - frame.time_s) / (next.time_s - frame.time_s));
  const objects = frame.objects.map((thing) => {
    const { box } = next.objects.find(({ id }) => id === thing.id) ?? thing;
    return { ...thing, box: thing.box.map((value, side) => value + share * (box[side] - value)) };
  });
  return { ...frame, objects };
}

export function passes({ score, predicate, subject_label, object_label }, filter) {
  const hasObject = !filter.object || [subject_label, object_label].includes(filter.object);
  return score >= filter.score && hasObject && (!filter.predicate || predicate === filter.predicate);
}

export function filterFrame(frame, filter) {
  const labelOf = new Map(frame.objects.map(({ id, label }) => [id, label]));
  const relations = frame.relations
    .filter((r) => passes({ ...r, subject_label: labelOf.get(r.subject), object_label: labelOf.get(r.object) }, filter))
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_RELATIONS);
  const related = relatedIds(relations);
  const standsAlone = ({ label, score }) =>
    !filter.predicate && (filter.object ? label === filter.object : score >= filter.score);
  return { ...frame, relations, objects: frame.objects.filter((thing) => related.has(thing.id) || standsAlone(thing)) };
}
