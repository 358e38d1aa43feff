import { getAll, namesFor, post, remove, submit } from "../api.js";
import { ask, button, clock, counted, field, go, h, heading, link, muted, notice, row, select } from "../dom.js";
import { deleteButton, dropZone, pagedList, progressBar, thumbnail, tile, vocabularyField } from "../parts/widgets.js";

const FIELD_OF_FILE = [
  ["archive", /\.(zip|tar|tgz|gz|bz2|xz)$/i],
  ["manifest", /\.(jsonl|ndjson|json|csv|tsv)$/i],
  ["captions", /\.(txt|srt|vtt|ass|ssa|sbv)$/i],
  ["video", /^/],
];

export async function datasetsView() {
  const datasets = await getAll("datasets");
  const name = field("Name", h("input", { name: "name", required: true, placeholder: "kitchen" }));
  const open = async (values) => go(link("datasets", values.name.trim()));
  const create = button("New data set", () => ask("New data set", "Continue", open, name), { class: "primary" });
  const tiles = datasets.map(({ name, video_count }) =>
    h(
      "a",
      { class: "tile", href: link("datasets", name) },
      h("div", {}, h("b", {}, name), muted(counted(video_count, "video"))),
    ),
  );
  return [
    heading("Data sets", "Videos that are kept, to search and to train on.", create),
    tiles.length
      ? h("div", { class: "tiles" }, tiles)
      : notice("No data sets yet", "Make one, then drop in videos with their captions."),
  ];
}

export async function datasetView({ id: dataset, signal }) {
  const [datasets, models] = await Promise.all([getAll("datasets"), getAll("models")]);
  const count = datasets.find(({ name }) => name === dataset)?.video_count ?? 0;
  const progress = progressBar();
  const watch = (job) => go(link("jobs", job.id));

  async function upload(files) {
    const fields = Object.groupBy(files, ({ name }) => FIELD_OF_FILE.find(([, pattern]) => pattern.test(name))[0]);
    watch(await submit("batches", { ...fields, dataset }, progress.upload).finally(progress.clear));
  }
  const labelAll = async ({ vocabulary }) =>
    watch(await post("labelings", { datasets: [dataset], vocabulary: vocabulary || null }));
  const predictAll = async ({ model }) => watch(await submit("predict", { dataset, model }));
  const model = select({ name: "model" }, namesFor("graph", models));
  const actions = [
    button("Predict all", () => ask("Predict on every video", "Start", predictAll, field("Model", model))),
    button("Label all", () => ask("Make pseudo-labels from the captions", "Start", labelAll, vocabularyField())),
    h("a", { class: "button primary", href: link("train", null, { dataset }) }, "Train"),
    deleteButton(
      dataset,
      "Its videos, labels and corrections are deleted. Models that were trained on it stay.",
      async () => {
        await remove(`datasets/${encodeURIComponent(dataset)}`);
        go(link("datasets"));
      },
    ),
  ];

  const videoTile = (video) =>
    tile(
      link(video.has_labels || !video.models.length ? "labels" : "videos", video.id),
      thumbnail(video.id, (video.duration_s ?? 0) / 2, signal),
      !video.is_still && video.duration_s && clock(video.duration_s),
      h("b", { title: video.path }, video.name),
      muted(video.captions.map(({ text }) => text).join(" ") || "No captions"),
      row(
        [video.has_labels && "labelled", video.has_boxes && "true boxes", video.models.length > 0 && "predicted"]
          .filter(Boolean)
          .map((tag) => h("span", { class: "tag" }, tag)),
      ),
    );
  const note = "with same-named .txt, .srt or .vtt files, or a manifest; or one zip or tar";
  return [
    heading(dataset, counted(count, "video"), count > 0 && actions),
    dropZone("Add videos", note, upload, { multiple: true }),
    progress.element,
    count > 0 &&
      (await pagedList("videos", { dataset }, (videos) => h("div", { class: "tiles" }, videos.map(videoTile)))),
  ];
}
