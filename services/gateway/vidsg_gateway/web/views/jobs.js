import { post } from "../api.js";
import { BUSY_EVERY_S, IDLE_EVERY_S, useAll, useGet, usePages, whileBusy } from "../data.js";
import { moment } from "../format.js";
import { Card, Heading, More, Note, Notice, Table, pending } from "../parts/basics.js";
import { Curves } from "../parts/curves.js";
import { Button } from "../parts/forms.js";
import { JobProgress, JobState, learnsFromCaptions, stageOf } from "../parts/progress.js";
import { link } from "../router.js";
import { Verdict } from "../teaching/verdict.js";
import { html } from "../ui.js";

const KINDS = {
  predict: "Prediction",
  parse: "Parsing",
  label: "Labelling",
  train: "Training",
  locate: "Locating",
  evaluate: "Evaluation",
  batch: "Adding videos",
  item: "Video",
  export: "Drawing or converting",
  index: "Indexing for search",
  search: "Search",
};
const titleOf = (job) => [KINDS[job.kind] ?? job.kind, job.video?.name ?? job.name].filter(Boolean).join(": ");

export function JobTable({ jobs }) {
  const row = (job) => [
    html`<a href=${link("jobs", job.id)}>${titleOf(job)}</a> <small>${moment(job.created_at)}</small>`,
    html`<${JobState} job=${job} /> ${job.state === "running" && stageOf(job)}`,
  ];
  return html`<${Card}><${Table} label="Jobs" headers=${["Job", "State"]} rows=${jobs.map(row)} /><//>`;
}

export function JobsView() {
  const jobs = usePages("jobs", {}, { everyS: whileBusy });
  return html`
    <${Heading} title="Jobs" note="Newest first." />
    ${
      pending(jobs) ??
      (jobs.data.items.length
        ? html`<${JobTable} jobs=${jobs.data.items} /><${More} list=${jobs} />`
        : html`<${Notice} title="No jobs yet" text="Predictions and trainings show here."
            ><a class="button" href="#/">Predict a video</a><//
          >`)
    }
  `;
}

export function JobView({ id }) {
  const everyS = ({ ended_at }) => (ended_at ? IDLE_EVERY_S : BUSY_EVERY_S);
  const loaded = useGet(`jobs/${encodeURIComponent(id)}`, {}, { everyS });
  const job = loaded.data;
  if (!job) return pending(loaded);
  const counts = Object.entries(job.counts).map(([name, count]) => [
    name.replace("items", "videos").replaceAll("_", " "),
    count.toLocaleString(),
  ]);
  return html`
    <${Heading} title=${titleOf(job)} note=${html`<${JobState} job=${job} /> Started ${moment(job.created_at)}`}>
      ${job.retryable && html`<${Button} onClick=${() => post(`jobs/${job.id}/retry`)}>Retry<//>`}
    <//>
    ${job.error && html`<p class="failure">${job.error.detail}</p>`}
    ${job.ended_at ? html`<${Outcome} job=${job} />` : html`<${JobProgress} job=${job} />`}
    ${job.notes.map((text) => html`<${Note} kind="warning" text=${text} />`)}
    ${job.items_url && html`<${Failures} job=${job} />`}
    <div class="pair">
      ${job.epochs.length > 0 && html`<${Card} title="Loss by epoch"><${Curves} epochs=${job.epochs} /><//>`}
      ${counts.length > 0 && html`<${Card} title="Counts"><${Table} label="Counts" rows=${counts} /><//>`}
    </div>
  `;
}

function Failures({ job }) {
  const failed = usePages(
    `jobs/${job.id}/items`,
    { state: "failed" },
    { version: [job.state, job.counts, job.progress.done] },
  );
  if (!failed.data?.items.length) return null;
  const rows = failed.data.items.map(({ video, error }) => [video.path, error.detail]);
  const title = learnsFromCaptions(job.kind) ? "Videos that were left out" : "Files that failed";
  return html`<${Card} title=${title}>
    <${Table} label=${title} rows=${rows} /><${More} list=${failed} />
    ${
      job.ended_at &&
      !job.retryable &&
      job.kind === "batch" &&
      html`<p class="muted">Mend these files, and add them to the data set again.</p>`
    }
  <//>`;
}

/** The way on from a job that has ended. It links only to what still exists. */
function Outcome({ job: { state, kind, name, video, model } }) {
  const [models, datasets] = [useAll("models"), useAll("datasets")];
  if (!models.data || !datasets.data) return null;
  const open = (text, href) => html`<div class="row"><a class="button primary" href=${href}>${text}</a></div>`;
  const gone = (what) => html`<p class="muted">The ${what} is no longer stored.</p>`;
  const modelNamed = (name) => models.data.find((other) => other.name === name);
  const shown = { model: modelNamed(model)?.task === "graph" ? model : null };
  if (kind === "train") {
    if (state !== "succeeded") return open("Set up another training", link("train"));
    const assessment = modelNamed(name)?.card.report.assessment;
    if (!modelNamed(name)) return gone("model");
    return [
      open("Read the model card", link("models", name)),
      assessment && html`<${Verdict} assessment=${assessment} />`,
    ];
  }
  if (video?.id)
    return open(
      "Open the video",
      link(kind === "label" || state !== "succeeded" ? "labels" : "videos", video.id, shown),
    );
  if (video) return gone("video");
  const exists = datasets.data.some((other) => other.name === name);
  return (exists || kind === "batch") && open("Open the data set", link("datasets", name, shown));
}
