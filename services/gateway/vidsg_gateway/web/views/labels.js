// A video's captions, the pseudo-labels made from them, and corrections to those.
import { finish, get, getAll, post, put, remove } from "../api.js";
import { ask, button, card, clock, fill, form, h, muted, notice, reload, row, span, triplet } from "../dom.js";
import { correctBox, correctSpan, correctTriplet, describeChange } from "../parts/corrections.js";
import { NO_FRAME, colourOf, frameIndex } from "../parts/frames.js";
import { Player } from "../parts/player.js";
import { timeline } from "../parts/timeline.js";
import { exportButton, progressBar, vocabularyField } from "../parts/widgets.js";
import { videoHeading } from "./video.js";

// Only some frames are labelled. One is shown for the default sampling interval.
const HOLD_S = 0.5;

export async function labelsView({ id, signal }) {
  const video = await get(`videos/${encodeURIComponent(id)}`);
  const route = `videos/${video.id}`;
  const captions = captionsCard(video, signal);
  if (!video.has_labels) {
    const why =
      "Labelling shows what training would learn: each caption's sentences, when they happen, and their boxes.";
    return [videoHeading(video, "labels"), captions, notice("No labels yet", why)];
  }

  let labels = await get(`${route}/labels`);
  const player = new Player(video, labels.video.duration_s, signal);
  const frameOf = (timeS) => {
    const frame = labels.frames[frameIndex(labels.frames, timeS)];
    return frame && timeS < frame.time_s + HOLD_S ? frame : NO_FRAME;
  };
  const lanes = timeline(player, "No sentences were read from the captions.");
  const [boxes, sentences, history] = [
    h("div", { class: "list" }),
    h("div", { class: "list" }),
    h("div", { class: "list" }),
  ];
  let listed;
  player.onTime((timeS) => {
    if (listed !== frameOf(timeS))
      fill(boxes, boxRows(video, (listed = frameOf(timeS)), labels, player, correct, signal));
  });

  async function correct(change) {
    await post(`${route}/corrections`, change);
    await refresh();
  }
  async function refresh() {
    const corrections = await getAll(`${route}/corrections`);
    labels = await get(`${route}/labels`);
    const lane = (sentence, index) => ({
      title: h("span", {}, sentence.text),
      colour: colourOf(index + 2),
      spans: sentence.start_s == null ? [] : [sentence],
    });
    lanes.show(labels.sentences.map(lane));
    const byCaption = Map.groupBy(labels.sentences, (sentence) => sentence.caption_index);
    const quote = (index) => video.captions[index] && h("q", {}, video.captions[index].text);
    fill(
      sentences,
      [...byCaption].map(([index, own]) => [
        quote(index),
        own.map((sentence) => sentenceRow(sentence, player, correct)),
      ]),
    );
    const undo = ({ id }) =>
      button("Undo", () => remove(`${route}/corrections/${id}`).then(refresh), { class: "quiet" });
    const rows = corrections.map((correction) => item(describeChange(correction.change), undo(correction)));
    fill(history, rows.length ? rows : muted("None yet. They outlast relabelling, and count in the next training."));
    listed = null;
    player.redraw();
  }
  await refresh();

  const screen = h("div", { class: "screen" }, player.stage(frameOf), player.controls);
  const side = h("div", { class: "side" }, card("Boxes in this frame", boxes), card("Corrections", history));
  return [
    videoHeading(video, "labels", exportButton(`${route}/labels`)),
    h("div", { class: "viewer" }, screen, side),
    card("Sentences", lanes.element, sentences),
    captions,
  ];
}

const item = (content, ...actions) => h("div", { class: "item" }, h("div", {}, content), actions);

function verdicts(name, fix, reject) {
  return [
    button("Fix", fix, { class: "quiet", "aria-label": `Fix ${name}` }),
    reject && button("Reject", reject, { class: "quiet danger", "aria-label": `Reject ${name}` }),
  ];
}

function sentenceRow(sentence, player, correct) {
  const placed = sentence.start_s != null;
  const time = { kind: "span", sentence: sentence.text, old_start_s: sentence.start_s, replacement: null };
  const timeActions = verdicts(
    `the time of ${sentence.text}`,
    () => correctSpan(time, sentence, player, correct),
    placed && (() => correct(time)),
  );
  const triplets = sentence.triplets.map((words) => {
    const change = { kind: "triplet", triplet: words, sentence: sentence.text, replacement: null };
    return item(
      triplet(...words),
      verdicts(
        words.join(" "),
        () => correctTriplet(change, correct),
        () => correct(change),
      ),
    );
  });
  return h(
    "div",
    { class: "sentence" },
    h("b", {}, sentence.text),
    h(
      "div",
      {},
      !player.video.is_still &&
        item(
          placed
            ? button(span(sentence), () => player.seek(sentence.start_s), { class: "found" })
            : muted("Not placed in time"),
          timeActions,
        ),
      triplets,
      sentence.unmapped.length > 0 && muted(`Not in the vocabulary: ${sentence.unmapped.join(", ")}`),
    ),
  );
}

function boxRows(video, frame, labels, player, correct, signal) {
  const rows = frame.objects.map(({ id, label, box }) => {
    const change = { kind: "box", time_s: frame.time_s, label, box, replacement: null };
    const fix = () => {
      player.media.pause?.();
      return correctBox(change, video, correct, signal);
    };
    return item(
      h("span", { class: "chip", style: { "--colour": colourOf(id) } }, label),
      verdicts(`the box of ${label}`, fix, () => correct(change)),
    );
  });
  if (rows.length) return rows;
  const next = () =>
    player.seek((labels.frames.find(({ time_s }) => time_s > player.timeS) ?? labels.frames[0]).time_s);
  return labels.frames.length
    ? item(muted("None here."), button("Next labelled frame", next, { class: "quiet" }))
    : muted("No frame has boxes.");
}

function captionsCard(video, signal) {
  const progress = progressBar();
  const save = (captions) => put(`videos/${video.id}/captions`, captions).then(reload);
  const rows = video.captions.map((caption, index) => {
    const notes = [
      caption.start_s != null && `from ${clock(caption.start_s)}`,
      caption.model_written && "model-written",
    ];
    const discard = button("Remove", () => save(video.captions.toSpliced(index, 1)), { class: "quiet danger" });
    return item([caption.text, " ", h("small", {}, notes.filter(Boolean).join(", "))], discard);
  });
  async function startLabelling({ vocabulary }) {
    const job = await post("labelings", { video_ids: [video.id], vocabulary: vocabulary || null });
    finish(job, signal, progress.job).finally(progress.clear).then(reload);
  }
  const label = () => ask("Make pseudo-labels from the captions", "Start", startLabelling, vocabularyField());
  const text = h("input", {
    name: "text",
    required: true,
    "aria-label": "New caption",
    placeholder: "A person picks up a cup, then drinks from it.",
  });
  const start =
    rows.length > 0 && button(video.has_labels ? "Label again" : "Label this video", label, { class: "primary" });
  const add = form(
    {},
    (caption) => save([...video.captions, caption]),
    row(text, h("button", {}, "Add caption"), start),
  );
  return card("Captions", h("div", { class: "list" }, rows), add, progress.element);
}
