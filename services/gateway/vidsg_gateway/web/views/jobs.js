import { follow, get, post } from "../api.js";
import { button, card, fill, h, heading, link, moment, muted, notice, reload, table } from "../dom.js";
import { curves } from "../parts/curves.js";
import { pagedList, progressBar } from "../parts/widgets.js";

const KINDS = {
  predict: "Prediction",
  parse: "Parsing",
  label: "Labelling",
  train: "Training",
  locate: "Locating",
  evaluate: "Evaluation",
  batch: "Batch",
  item: "Video",
};
const titleOf = (job) => [KINDS[job.kind], job.video?.name ?? job.name].filter(Boolean).join(": ");
const stateOf = (job) => h("span", { class: `tag ${job.state}` }, job.state);

export async function jobsView() {
  const line = (job) => [
    h("a", { href: link("jobs", job.id) }, titleOf(job)),
    stateOf(job),
    muted(moment(job.created_at)),
  ];
  const draw = (jobs) =>
    jobs.length
      ? card(null, table(["Job", "State", "Started"], jobs.map(line)))
      : notice("No jobs yet", "Predictions and trainings show here.");
  return [heading("Jobs", "Newest first.", button("Refresh", reload)), await pagedList("jobs", {}, draw)];
}

export async function jobView({ id, signal }) {
  const started = await get(`jobs/${encodeURIComponent(id)}`);
  const progress = progressBar();
  const [title, details, failures] = [h("div", {}), h("div", { class: "pair" }), h("div", {})];

  function show(job) {
    const canRetry =
      job.ended_at && (job.state !== "succeeded" || (job.kind === "batch" && job.counts.items_failed > 0));
    const retry = canRetry && button("Retry", () => post(`jobs/${job.id}/retry`).then(reload));
    const failure = job.error && h("p", { class: "failure" }, job.error.detail);
    fill(
      title,
      heading(titleOf(job), [stateOf(job), ` Started ${moment(job.created_at)}`], retry, resultLink(job)),
      failure,
    );
    if (job.ended_at) progress.clear();
    else progress.job(job);
    const counts = Object.entries(job.counts).map(([name, count]) => [
      name.replace("items", "videos").replaceAll("_", " "),
      count.toLocaleString(),
    ]);
    fill(
      details,
      job.epochs.length > 0 && card("Loss by epoch", curves(job.epochs)),
      counts.length > 0 && card("Counts", table(null, counts)),
    );
  }
  show(started);
  follow(started, signal, show).then(async (job) => {
    show(job);
    if (!job.counts.items_failed) return;
    const draw = (items) =>
      table(
        null,
        items.map(({ video, error }) => [video.path, error.detail]),
      );
    fill(failures, card("Videos that failed", await pagedList(`jobs/${job.id}/items`, { state: "failed" }, draw)));
  });
  return [title, progress.element, failures, details];
}

function resultLink({ state, kind, name, video }) {
  const open = (text, href) => h("a", { class: "button primary", href }, text);
  if (state !== "succeeded") return null;
  if (kind === "train") return open("Read the model card", link("models", name));
  if (video?.id) return open("Open the video", link("videos", video.id));
  return name && open("Open the data set", link("datasets", name));
}
