import { finish, get, getAll, namesFor, submit } from "../api.js";
import { field, fill, go, h, link, moment, muted, row, select } from "../dom.js";
import { dropZone, progressBar, thumbnail, tile } from "../parts/widgets.js";

export async function homeView({ signal }) {
  const [models, datasets, jobs] = await Promise.all([
    getAll("models"),
    getAll("datasets"),
    get("jobs", { kind: "predict", state: "succeeded", limit: 40 }),
  ]);
  const model = select({}, namesFor("graph", models), "default");
  const dataset = h("input", { list: "datasets", placeholder: "Not kept" });
  const progress = progressBar();
  const failure = h("p", { class: "failure", role: "alert" });

  async function predict([video]) {
    fill(failure);
    const fields = { video, model: model.value, dataset: dataset.value.trim() };
    try {
      const job = await finish(await submit("predict", fields, progress.upload), signal, progress.job);
      if (!signal.aborted) go(link("videos", job.video.id, { model: fields.model }));
    } catch (error) {
      progress.clear();
      fill(failure, error.message);
    }
  }

  const recent = [
    ...Map.groupBy(
      jobs.items.filter(({ video }) => video?.id),
      ({ video }) => video.id,
    ).values(),
  ].slice(0, 8);
  const tiles = recent.map(([{ video, created_at }]) =>
    tile(
      link("videos", video.id),
      thumbnail(video.id, 0, signal),
      null,
      h("b", {}, video.name),
      muted(moment(created_at)),
    ),
  );
  return [
    h(
      "section",
      { class: "hero stack" },
      h("h1", {}, "See who does what to what"),
      muted("Drop a video to get its people, things and relations, frame by frame."),
      dropZone("Drop a video or a picture", "or click to choose one", predict),
      progress.element,
      failure,
      row(field("Model", model), field("Keep in a data set", dataset)),
      h(
        "datalist",
        { id: "datasets" },
        datasets.map(({ name }) => h("option", { value: name })),
      ),
    ),
    tiles.length > 0 && [h("h2", {}, "Recent"), h("div", { class: "tiles" }, tiles)],
  ];
}
