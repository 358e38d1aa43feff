// Dropping videos, and those that were dropped lately.
import { finish, get, submit } from "../api.js";
import { useGet, useLifetime, usePages, whileBusy } from "../data.js";
import { listed, moment } from "../format.js";
import { More, pending, useTitle } from "../parts/basics.js";
import { ask } from "../parts/dialog.js";
import { objection } from "../parts/forms.js";
import { useModelChoice } from "../parts/models.js";
import { JobProgress, JobState, stageOf } from "../parts/progress.js";
import { Tile } from "../parts/tiles.js";
import { DropZone, addFiles, fieldOf } from "../parts/uploads.js";
import { DatasetField, keep } from "../parts/videos.js";
import { go, link } from "../router.js";
import { html, useRef, useState } from "../ui.js";

// A name whose last letter came more recently than this may be half typed.
const TYPING_MS = 1500;

export function HomeView() {
  useTitle(null);
  const { model, field: modelField } = useModelChoice();
  const typed = useRef({ name: "", at: 0 });
  const [current, setCurrent] = useState(null);
  const lifetime = useLifetime();

  async function addToDataset(files, dataset, onUpload) {
    const jobs = await addFiles(files, { dataset, model }, onUpload);
    if (!lifetime.aborted) go(jobs.length > 1 ? link("datasets", dataset) : link("jobs", jobs[0].id));
  }

  /** A name that was typed while the videos were on their way counts too. */
  async function keepIfNamed(jobs) {
    while (Date.now() - typed.current.at < TYPING_MS) await new Promise((resolve) => setTimeout(resolve, 200));
    for (const job of typed.current.name ? jobs.filter(({ name }) => !name) : []) {
      await keep(await get(`videos/${job.video.id}`), typed.current.name);
    }
  }

  async function predict(files, onUpload) {
    const others = files.filter((file) => fieldOf(file) !== "video");
    if (typed.current.name && (others.length || files.length > 1))
      return addToDataset(files, typed.current.name, onUpload);
    if (others.length) {
      const onSubmit = ({ dataset }) => addToDataset(files, dataset, onUpload);
      const why = `${listed(others.map(({ name }) => name))} can only be added to a data set.`;
      return ask(
        { title: "Which data set?", action: "Add", onSubmit },
        html`<p class="muted">${why}</p>
          <${DatasetField} required />`,
      );
    }
    const [started, done, failures] = [[], [], []];
    const fail = (error) => failures.push(error.message);
    for (const [index, video] of files.entries()) {
      const showShare = (share) => onUpload((index + share) / files.length);
      await submit("predict", { video, model, dataset: typed.current.name }, showShare).then(
        (job) => started.push(job),
        fail,
      );
    }
    // It goes on if the person leaves, so that a name that was typed is still obeyed.
    for (const job of started) await finish(job, null, setCurrent).then((ended) => done.push(ended), fail);
    await keepIfNamed(done).finally(() => setCurrent(null));
    if (failures.length) throw objection(failures.join(" "));
    if (files.length === 1 && !lifetime.aborted) go(link("videos", done[0].video.id, { model }));
  }

  const onInput = ({ target }) => (typed.current = { name: target.value.trim(), at: Date.now() });
  return html`
    <section class="hero stack">
      <h1>See who does what to what</h1>
      <p class="muted">Drop a video to get its people, things and actions, frame by frame.</p>
      <${DropZone} title="Drop videos or pictures" note="or click to choose them" onFiles=${predict} />
      ${current && html`<${JobProgress} job=${current} />`}
      <div class="row">
        ${modelField}
        <${DatasetField} label="Keep in a data set" placeholder="Not kept" onInput=${onInput} />
      </div>
    </section>
    <${Recent} />
  `;
}

function Recent() {
  const jobs = useGet("jobs", { kind: "predict", limit: 100 }, { everyS: whileBusy });
  const videos = usePages("videos", { recent: true }, { version: jobs.data?.items.map(({ state }) => state) });
  function tile(video) {
    const job = jobs.data.items.find((job) => job.video?.id === video.id);
    const isUnderWay = job && !job.ended_at;
    const model = isUnderWay || video.models.includes(job?.model) ? job.model : video.models[0];
    const facts = [video.dataset ?? "not kept", model !== "default" && model, moment(video.created_at)];
    const hasFailed = job && !model && job.state !== "succeeded";
    return html`<${Tile}
      key=${video.id}
      href=${hasFailed ? link("jobs", job.id) : link("videos", video.id, { model })}
      videoId=${video.id}
      timeS=${(video.duration_s ?? 0) / 2}
    >
      <b>${video.name}</b>
      ${
        (isUnderWay || hasFailed) &&
        html`<p><${JobState} job=${job} /> ${isUnderWay && html`<small>${stageOf(job)}</small>`}</p>`
      }
      <small>${facts.filter(Boolean).join(" · ")}</small>
    <//>`;
  }
  return (
    pending(videos, jobs) ??
    (videos.data.items.length > 0 &&
      html`<h2>Recent</h2>
        <div class="tiles">${videos.data.items.map(tile)}</div>
        <${More} list=${videos} />`)
  );
}
