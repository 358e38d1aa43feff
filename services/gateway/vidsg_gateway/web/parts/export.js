// Saving a prediction or labels as a file.
import { finish, post, rendered, save } from "../api.js";
import { html, signal } from "../ui.js";
import { ask } from "./dialog.js";
import { Button, Check, Select } from "./forms.js";
import { Working } from "./progress.js";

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

/** `of` is "graph" or "labels". A `filter` is applied unless the person says otherwise. */
export function ExportButton({ video, of, model, filter }) {
  function open() {
    const drawing = signal(null);
    async function follow(job, signal) {
      try {
        await finish(job, signal, (now) => (drawing.value = now));
      } finally {
        drawing.value = null;
        if (signal.aborted) await post(`jobs/${job.id}/cancel`);
      }
    }
    async function download({ format, filtered }, { signal }) {
      const query = { model, format, ...(filtered && filter) };
      const response = await rendered(`videos/${video.id}/${of}`, follow, { query, signal });
      await save(response, `${video.name.replace(/\.[^.]*$/, "")}.${model ?? of}.json`);
    }
    ask(
      {
        title: model ? `Export the prediction of ${model}` : "Export the labels",
        action: "Download",
        onSubmit: download,
      },
      html`
        <${Select} label="Format" name="format" choices=${FORMATS} />
        ${filter && html`<${Check} name="filtered" defaultChecked label="Only what the filters show" />`}
        <${Working} job=${drawing} />
      `,
    );
  }
  return html`<${Button} onClick=${open}>Export<//>`;
}
