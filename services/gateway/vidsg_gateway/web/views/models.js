import { download, get, getAll, remove } from "../api.js";
import { button, card, counted, go, h, heading, link, moment, muted, notice, percent, row, table } from "../dom.js";
import { curves } from "../parts/curves.js";
import { deleteButton } from "../parts/widgets.js";

const TASKS = { graph: "Predicts scene graphs", locate: "Locates sentences" };
const MOST_BARS = 15;

export async function modelsView() {
  const tiles = (await getAll("models")).map(({ name, task, card, created_at }) => {
    const origin = card ? `${counted(card.videos, "video")} · ${moment(created_at)}` : "Built in, untrained";
    return h(
      "a",
      { class: "tile", href: link("models", name) },
      h("div", {}, h("b", {}, name), muted(TASKS[task]), muted(origin)),
    );
  });
  const train = h("a", { class: "button primary", href: link("train") }, "Train a model");
  return [
    heading("Models", "To compare two, open a video and choose “Compare with”.", train),
    h("div", { class: "tiles" }, tiles),
  ];
}

export async function modelView({ id }) {
  const route = `models/${encodeURIComponent(id)}`;
  const { name, task, created_at, card: facts } = await get(route);
  if (!facts) {
    const train = h("a", { class: "button primary", href: link("train") }, "Train a model");
    return [
      heading(name, TASKS[task]),
      notice(
        "Built in, untrained",
        "It knows what its pretrained networks know. Training teaches it your scenes and words.",
        train,
      ),
    ];
  }
  const { report, settings } = facts;
  const discard = deleteButton(name, "Its stored predictions are deleted too.", () =>
    remove(route).then(() => go(link("models"))),
  );
  const figures = Object.entries({
    videos: facts.videos,
    "held out": report.validation_videos,
    "with true boxes": facts.videos_with_boxes || null,
    captions: facts.captions,
    "model-written": facts.model_written_captions || null,
    "labelled frames": report.labelled_frames,
    sentences: report.sentences,
    corrections: facts.corrections,
    "epoch kept": report.best_epoch,
  }).filter(([, value]) => value != null);
  const words = (title, counts) => Object.keys(counts ?? {}).length > 0 && card(title, bars(counts));
  const used = {
    ...settings,
    video_ids: settings.video_ids.length || null,
    [task === "graph" ? "locate" : "graph"]: null,
  };
  return [
    heading(
      name,
      `${TASKS[task]} · trained ${moment(created_at)} · seed ${facts.seed}`,
      button("Export", () => download(`${route}/export`)),
      discard,
    ),
    h(
      "div",
      { class: "figures" },
      figures.map(([label, value]) => card(null, h("b", {}, value.toLocaleString()), muted(label))),
    ),
    h(
      "div",
      { class: "pair" },
      report.epochs.length > 0 && card("Loss by epoch", curves(report.epochs, report.best_epoch)),
      words("Labels for each predicate", report.labels_per_predicate),
      words("Words that the vocabulary lacks", report.unmapped_words),
      words("Objects named but not found", report.unfound_objects),
    ),
    card(null, h("details", {}, h("summary", {}, "Settings"), table(null, flatten(used)))),
  ];
}

function bars(counts) {
  const ranked = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const rows = ranked
    .slice(0, MOST_BARS)
    .map(([word, count]) => [
      h("span", {}, word),
      h("i", { style: { width: percent(count / (ranked[0][1] || 1)) } }),
      h("span", { class: "time" }, count.toLocaleString()),
    ]);
  return [
    h("div", { class: "bars" }, rows),
    ranked.length > MOST_BARS && row(muted(`and ${ranked.length - MOST_BARS} more`)),
  ];
}

function flatten(settings, prefix = "") {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value == null || value.length === 0) return [];
    return value.constructor === Object
      ? flatten(value, `${prefix}${name}.`)
      : [[prefix + name, [value].flat().join(", ")]];
  });
}
