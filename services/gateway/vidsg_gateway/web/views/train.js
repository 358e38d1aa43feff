import { getAll, post } from "../api.js";
import { card, counted, field, form, go, h, heading, link, notice, row, select } from "../dom.js";
import { vocabularyField } from "../parts/widgets.js";

export async function trainView({ query }) {
  const [datasets, models] = await Promise.all([getAll("datasets"), getAll("models")]);
  const title = heading("Train a model", "It learns from captions, and from the corrections that you have made.");
  if (!datasets.length) {
    return [
      title,
      notice(
        "No data sets yet",
        "Training needs videos with captions.",
        h("a", { class: "button", href: link("datasets") }, "Add some"),
      ),
    ];
  }
  const check = (name, value, checked, ...text) =>
    h("label", { class: "check" }, h("input", { type: "checkbox", name, value, checked }), text);
  const choices = datasets.map(({ name, video_count }) =>
    check(
      "datasets",
      name,
      name === query.dataset || datasets.length === 1,
      name,
      h("small", {}, counted(video_count, "video")),
    ),
  );
  const bases = models.filter(({ task, card }) => task === "graph" && card).map(({ name }) => name);

  async function start({ name, task, vocabulary, base, describe }, data) {
    const request = {
      name: name.trim(),
      task,
      datasets: data.getAll("datasets"),
      vocabulary: vocabulary || null,
      base: base || null,
    };
    if (!request.datasets.length) throw new Error("Choose at least one data set.");
    go(link("jobs", (await post("trainings", { ...request, describe: describe ? {} : null })).id));
  }
  const fields = [
    field(
      "Name",
      h("input", { name: "name", required: true, autofocus: true, value: query.dataset, placeholder: "kitchen" }),
    ),
    h("fieldset", {}, h("legend", {}, "Data sets"), choices),
    row(
      field(
        "Task",
        select({ name: "task" }, [
          ["graph", "Predict scene graphs"],
          ["locate", "Locate sentences"],
        ]),
      ),
      vocabularyField(),
      bases.length > 0 && field("Go on from", select({ name: "base" }, [["", "Nothing"], ...bases])),
    ),
    check(
      "describe",
      "yes",
      false,
      "Have a model write captions for videos that have none",
      h("small", {}, "slow without a GPU"),
    ),
    row(h("button", { class: "primary" }, "Start training")),
  ];
  return h("div", { class: "narrow stack" }, title, card(null, form({ class: "stack" }, start, fields)));
}
