// Small parts that several views use.
import { download, get, mediaUrl, post } from "../api.js";
import { ask, button, field, fill, h, muted, select } from "../dom.js";

const FORMATS = [
  ["json", "JSON"],
  ["jsonl", "JSON Lines, by frame"],
  ["csv", "CSV of events"],
  ["parquet", "Parquet of events"],
  ["vtt", "WebVTT subtitles"],
  ["graphml", "GraphML"],
  ["vidvrd", "VidVRD JSON"],
  ["cvat", "CVAT video XML"],
  ["mp4", "Drawn video (MP4)"],
  ["png", "Drawn picture (PNG)"],
];

export function exportButton(route, query) {
  const save = ({ format }) => download(route, { ...query, format });
  return button("Export", () => ask("Export", "Download", save, field("Format", select({ name: "format" }, FORMATS))));
}

export function deleteButton(name, consequence, work) {
  return button("Delete", () => ask(`Delete ${name}?`, "Delete", work, muted(consequence)), { class: "danger" });
}

export function vocabularyField() {
  return field(
    "Vocabulary",
    select({ name: "vocabulary" }, [["", "The captions' own words"], "general", "action-genome"]),
  );
}

export function tile(href, picture, badge, ...text) {
  return h(
    "a",
    { class: "tile", href },
    h("div", { class: "thumbnail" }, picture, badge && h("span", {}, badge)),
    h("div", {}, text),
  );
}

export function thumbnail(videoId, timeS, signal) {
  const picture = h("img", { alt: "", loading: "lazy", onerror: () => picture.remove() });
  mediaUrl(`videos/${videoId}/frame?time_s=${timeS}&size_px=480`, signal).then(
    (url) => (picture.src = url),
    () => picture.remove(),
  );
  return picture;
}

export function dropZone(title, note, onFiles, { multiple = false } = {}) {
  const take = (files) => files.length && onFiles([...files]);
  const input = h("input", { type: "file", multiple });
  input.onchange = () => {
    take(input.files);
    input.value = "";
  };
  const zone = h("label", { class: "drop" }, input, h("span", { class: "plus" }, "+"), h("b", {}, title), muted(note));
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    take(event.dataTransfer.files);
  };
  return zone;
}

/** An upload, then its job. It is empty until one of them reports. */
export function progressBar() {
  const [text, bar] = [h("span", {}), h("progress", { "aria-label": "Progress" })];
  let jobId;
  const cancel = button("Cancel", () => post(`jobs/${jobId}/cancel`), { class: "quiet" });
  const element = h("div", { class: "progress", role: "status" });
  const show = (words, share) => {
    if (!element.firstChild) fill(element, text, cancel, bar);
    text.textContent = words;
    cancel.hidden = !jobId;
    if (Number.isFinite(share)) bar.value = share;
    else bar.removeAttribute("value");
  };
  return {
    element,
    upload: (share) => show("Uploading", share),
    job: ({ id, progress: { stage, done, total } }) => {
      jobId = id;
      show(total ? `${stage}: ${done} of ${total}` : stage, done / total);
    },
    clear: () => {
      jobId = null;
      fill(element);
    },
  };
}

/** A list that grows by a page at a time. `draw` is given every item so far. */
export async function pagedList(route, query, draw) {
  const [element, items] = [h("div", { class: "stack" }), []];
  const more = async (cursor) => {
    const page = await get(route, { ...query, cursor, limit: 24 });
    items.push(...page.items);
    fill(element, draw(items), page.next_cursor && button("Show more", () => more(page.next_cursor)));
  };
  await more();
  return element;
}
