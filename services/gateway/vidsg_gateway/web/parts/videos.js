// What the views of one video share: its heading, and keeping it.
import { remove, send, submit } from "../api.js";
import { useAll } from "../data.js";
import { clock } from "../format.js";
import { go, link, route } from "../router.js";
import { html, useId } from "../ui.js";
import { Heading } from "./basics.js";
import { DeleteButton } from "./dialog.js";
import { Field, Form } from "./forms.js";

const TABS = { videos: "Prediction", labels: "Labels" };

export function DatasetField({ label = "Data set", ...attributes }) {
  const { data: datasets = [] } = useAll("datasets");
  const list = useId();
  return html`
    <${Field} label=${label} name="dataset" list=${list} autocomplete="off" maxlength="100" ...${attributes} />
    <datalist id=${list}>${datasets.map(({ name }) => html`<option value=${name} />`)}</datalist>
  `;
}

/** Moves a one-off upload into a data set. Only what is predicted there can be searched; the features are reused. */
export async function keep({ id, models }, dataset) {
  const video = await (await send(`videos/${id}`, { method: "PATCH", json: { dataset } })).json();
  for (const model of models) await submit("predict", { video_id: video.id, model });
  return video;
}

function KeepNote({ video }) {
  return html`<${Form} class="note" onSubmit=${({ dataset }) => keep(video, dataset)}>
    <p>This video is not kept: it is deleted a day after its last use. Keep it to search it and to teach with it.</p>
    <div class="row"><${DatasetField} required placeholder="kitchen" /><button class="primary">Keep</button></div>
  <//>`;
}

export function VideoHeading({ video, children }) {
  const { section, query } = route.value;
  const facts = [
    video.path !== video.name && video.path,
    !video.is_still && video.duration_s && clock(video.duration_s),
    `${video.width} × ${video.height}`,
  ];
  const home = video.dataset ? html`<a href=${link("datasets", video.dataset)}>${video.dataset}</a>` : "not kept";
  const tab = ([name, title]) =>
    html`<a href=${link(name, video.id, query)} aria-current=${name === section ? "page" : null}>${title}</a>`;
  async function discard() {
    await remove(`videos/${video.id}`);
    go(video.dataset ? link("datasets", video.dataset) : link(""));
  }
  return html`
    <${Heading} title=${video.name} note=${[`${facts.filter(Boolean).join(" · ")} · `, home]}>
      <nav class="tabs" aria-label="Views of this video">${Object.entries(TABS).map(tab)}</nav>
      ${children}
      <${DeleteButton}
        name=${video.name}
        onDelete=${discard}
        consequence="Its file, captions, corrections and results are deleted too."
      />
    <//>
    ${!video.dataset && html`<${KeepNote} video=${video} />`}
  `;
}
