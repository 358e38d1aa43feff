// Taking files from the person.
import { submit } from "../api.js";
import { html, useState } from "../ui.js";
import { objection } from "./forms.js";
import { Progress } from "./progress.js";

const FIELD_OF_FILE = [
  ["archive", /\.(zip|tar|tgz|gz|bz2|xz)$/i],
  ["manifest", /\.(jsonl|ndjson|json|csv|tsv)$/i],
  ["captions", /\.(txt|srt|vtt|ass|ssa|sbv)$/i],
  ["video", /^/],
];

export const fieldOf = ({ name }) => FIELD_OF_FILE.find(([, pattern]) => pattern.test(name))[0];

/** Adds files of any kind to a data set, and gives the jobs. A batch takes one archive, or one manifest. */
export async function addFiles(files, fields, onUpload) {
  const { archive = [], manifest = [], ...loose } = Object.groupBy(files, fieldOf);
  if (manifest.length > 1)
    throw objection(`Drop one manifest at a time, not ${manifest.map(({ name }) => name).join(" and ")}.`);
  const isForArchive = archive.length === 1 && !loose.video && !loose.captions;
  const batches = isForArchive ? [{ archive, manifest }] : archive.map((file) => ({ archive: file }));
  if (!isForArchive && files.length > archive.length) batches.push({ ...loose, manifest });
  const jobs = [];
  for (const batch of batches) jobs.push(await submit("batches", { ...batch, ...fields }, onUpload));
  return jobs;
}

/** `onFiles(files, onUpload)`. It shows the upload's progress, and why it failed. */
export function DropZone({ title, note, onFiles }) {
  const [isOver, setOver] = useState(false);
  const [share, setShare] = useState(null);
  const [message, setMessage] = useState(null);
  async function take(files) {
    if (!files.length) return;
    setMessage(null);
    await onFiles(files, setShare).catch((error) => error.name === "AbortError" || setMessage(error.message));
    setShare(null);
  }
  function onChange({ target }) {
    take([...target.files]);
    target.value = "";
  }
  function onDrop({ dataTransfer }) {
    setOver(false);
    const folder = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
    if (folder) setMessage(`${folder.name} is a folder. Drop the files in it, or a zip of it.`);
    else take([...dataTransfer.files]);
  }
  return html`
    <label
      class="drop ${isOver ? "over" : ""}"
      onDragOver=${() => setOver(true)}
      onDragLeave=${() => setOver(false)}
      onDrop=${onDrop}
    >
      <input type="file" multiple onChange=${onChange} />
      <span class="plus" aria-hidden="true">+</span><b>${title}</b><span class="muted">${note}</span>
    </label>
    ${share != null && share < 1 && html`<${Progress} text="Uploading" share=${share} />`}
    ${message && html`<p class="failure" role="alert">${message}</p>`}
  `;
}
