// Numbers, times and labels as people read them.

export function clock(timeS) {
  const tenths = Math.round(timeS * 10);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const seconds = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}

export const span = ({ start_s, end_s }) => `${clock(start_s)} – ${clock(end_s)}`;
export const duration = (timeS) => (timeS < 60 ? `${timeS.toFixed(1)}\u00a0s` : clock(timeS));
export const percent = (share) => `${100 * share}%`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** Rounded down, so that what is shown as 0.28 passes a lowest score of 0.28. */
export const scoreText = (score) => (Math.floor(score * 100 + 1e-9) / 100).toFixed(2);

/** A class may have several names, as in "cup/glass". */
export const firstName = (label) => label?.split("/")[0];
export const phrase = (...labels) => labels.filter(Boolean).map(firstName).join(" ");

export function queryText(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const given = pairs.filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}
