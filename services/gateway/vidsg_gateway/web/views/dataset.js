// One data set: its videos, the work under way on them, and its summary.
import { remove, submit } from "../api.js";
import { useAll, useGet, useLifetime, usePages, whileBusy } from "../data.js";
import { clock, counted } from "../format.js";
import { Heading, More, pending } from "../parts/basics.js";
import { DeleteButton, ask } from "../parts/dialog.js";
import { Button, Select } from "../parts/forms.js";
import { useModelChoice } from "../parts/models.js";
import { DatasetSummary } from "../parts/summary.js";
import { Tile } from "../parts/tiles.js";
import { DropZone, addFiles } from "../parts/uploads.js";
import { go, link } from "../router.js";
import { askToLabel } from "../teaching/labelling.js";
import { html } from "../ui.js";
import { JobTable } from "./jobs.js";

const FILES = "with same-named .txt, .srt or .vtt files, or a manifest; or a zip or tar. Captions may also come later.";
const watch = (job) => go(link("jobs", job.id));

function VideoTile({ video, model }) {
  const tags = [
    video.has_labels && "labelled",
    video.has_boxes && "true boxes",
    video.models.length > 0 && "predicted",
  ];
  const href = link(video.models.length ? "videos" : "labels", video.id, {
    model: video.models.includes(model) ? model : null,
  });
  return html`<${Tile}
    href=${href}
    videoId=${video.id}
    timeS=${(video.duration_s ?? 0) / 2}
    badge=${!video.is_still && video.duration_s > 0 && clock(video.duration_s)}
  >
    <b title=${video.path}>${video.name}</b>
    <p class="muted">${video.captions.map(({ text }) => text).join(" ") || "No captions"}</p>
    <div class="row">${tags.filter(Boolean).map((tag) => html`<span class="tag">${tag}</span>`)}</div>
  <//>`;
}

export function DatasetView({ id: dataset }) {
  const jobs = useGet("jobs", { limit: 50 }, { everyS: whileBusy });
  const own = jobs.data?.items.filter(({ name, kind }) => name === dataset && kind !== "train") ?? [];
  const version = own.map(({ id, state }) => id + state);
  const datasets = useAll("datasets");
  const { model, names, field: modelField } = useModelChoice();
  const videos = usePages("videos", { dataset }, { version: [version, own.map(({ progress }) => progress.done)] });
  const lifetime = useLifetime();
  const waiting = pending(videos, datasets, jobs);
  if (waiting) return waiting;

  const count = datasets.data.find(({ name }) => name === dataset)?.video_count ?? 0;
  async function upload(files, onUpload) {
    const started = await addFiles(files, { dataset, model }, onUpload);
    if (started.length === 1 && !lifetime.aborted) watch(started[0]);
  }
  function predictAll() {
    const onSubmit = async (values) => watch(await submit("predict", { dataset, ...values }));
    ask(
      { title: "Predict every video", action: "Start", onSubmit },
      html`<${Select} label="Model" name="model" choices=${names} initial=${model} />`,
    );
  }
  const discard = () => remove(`datasets/${encodeURIComponent(dataset)}`).then(() => go(link("datasets")));
  const actions = html`
    ${modelField}
    <a class="button" href=${link("search", null, { dataset })}>Search</a>
    <${Button} onClick=${predictAll}>Predict all<//>
    <${Button} onClick=${() => askToLabel({ datasets: [dataset] }, watch)}>Label all<//>
    <a class="button primary" href=${link("train", null, { dataset })}>Train</a>
    <${DeleteButton}
      name=${dataset}
      onDelete=${discard}
      consequence="Its videos, captions and corrections are deleted. Models that were trained on it stay."
    />
  `;
  const underWay = own.filter((job, index) => !job.ended_at || (index === 0 && job.counts.items_failed > 0));
  return html`
    <${Heading} title=${dataset} note=${counted(count, "video")}>${count > 0 && actions}<//>
    <${DropZone} title="Add videos" note=${FILES} onFiles=${upload} />
    ${underWay.length > 0 && html`<${JobTable} jobs=${underWay} />`}
    <div class="tiles">
      ${videos.data.items.map((video) => html`<${VideoTile} key=${video.id} video=${video} model=${model} />`)}
    </div>
    <${More} list=${videos} />
    ${count > 0 && html`<${DatasetSummary} dataset=${dataset} model=${model} version=${[version, count]} />`}
  `;
}
