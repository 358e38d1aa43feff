// A video with one model's prediction, or two side by side.
import { finish, get, getAll, namesFor, remove, submit } from "../api.js";
import {
  button,
  card,
  clock,
  field,
  fill,
  form,
  go,
  h,
  heading,
  link,
  muted,
  notice,
  row,
  select,
  span,
  triplet,
} from "../dom.js";
import { diagram } from "../parts/diagram.js";
import { colourOf, filterFrame, firstName, frameAt, passes } from "../parts/frames.js";
import { Player } from "../parts/player.js";
import { timeline } from "../parts/timeline.js";
import { deleteButton, exportButton, progressBar } from "../parts/widgets.js";

export function videoHeading(video, tab, ...actions) {
  const facts = [
    video.path !== video.name && video.path,
    !video.is_still && video.duration_s && clock(video.duration_s),
    `${video.width} × ${video.height}`,
  ].filter(Boolean);
  const home = video.dataset ? h("a", { href: link("datasets", video.dataset) }, video.dataset) : "not kept";
  const tabs = Object.entries({ videos: "Prediction", labels: "Labels" }).map(([section, name]) =>
    h("a", { href: link(section, video.id), "aria-current": section === tab && "page" }, name),
  );
  const discard = deleteButton(video.name, "Its file, labels, corrections and results are deleted too.", async () => {
    await remove(`videos/${video.id}`);
    go(link(video.dataset ? "datasets" : ""));
  });
  return heading(video.name, [`${facts.join(" · ")} · `, home], h("div", { class: "tabs" }, tabs), actions, discard);
}

export async function videoView({ id, query, signal }) {
  const [video, models] = await Promise.all([get(`videos/${encodeURIComponent(id)}`), getAll("models")]);
  const model = query.model ?? video.models[0] ?? "default";
  const chosen = [model, query.versus].filter(Boolean);
  const progress = progressBar();
  const body = h("div", { class: "stack" }, progress.element);

  async function graphOf(name) {
    if (!video.models.includes(name))
      await finish(await submit("predict", { video_id: id, model: name }), signal, progress.job);
    return get(`videos/${video.id}/graph`, { model: name });
  }
  Promise.all(chosen.map(graphOf))
    .then((graphs) => signal.aborted || fill(body, viewer(video, graphs, models, Number(query.t) || 0, signal)))
    .catch((error) => fill(body, notice(error.title ?? "That failed", error.message)));
  return [videoHeading(video, "videos", exportButton(`videos/${video.id}/graph`, { model })), body];
}

function viewer(video, graphs, models, startS, signal) {
  const player = new Player(video, graphs[0].video.duration_s, signal);
  player.seek(startS);
  const filter = { score: 0, object: "", predicate: "" };
  const panes = graphs.map((graph) => {
    const frameOf = (timeS) => filterFrame(frameAt(graph.frames, timeS), filter);
    return {
      graph,
      stage: player.stage(frameOf),
      diagram: diagram(player, frameOf),
      events: timeline(player, "No events to show."),
    };
  });
  const refresh = () => {
    for (const { graph, events } of panes) events.show(lanesOf(graph.events.filter((event) => passes(event, filter))));
    player.redraw();
  };
  refresh();

  const [first, second] = panes;
  const tools = row(modelFields(video, graphs, models, player), filterFields(graphs, filter, refresh));
  const locate = !video.is_still && card("Find a moment", locator(video, models, player, signal));
  const cutShort =
    first.graph.video.partial && h("p", { class: "failure" }, `The file is cut short at ${clock(player.durationS)}.`);
  if (!second) {
    const screen = h("div", { class: "screen" }, first.stage, player.controls);
    const side = h("div", { class: "side" }, card("This frame", first.diagram), locate);
    return [cutShort, h("div", { class: "viewer" }, screen, side), card(null, tools, first.events.element)];
  }
  const both = (draw) => h("div", { class: "pair" }, panes.map(draw));
  return [
    cutShort,
    h(
      "div",
      { class: "screen" },
      both(({ graph, stage }) => h("div", {}, h("h2", {}, graph.model), stage)),
      player.controls,
    ),
    card(null, tools),
    both((pane) => card(pane.graph.model, pane.diagram, pane.events.element)),
  ];
}

function lanesOf(events) {
  const groups = Map.groupBy(
    events.toSorted((a, b) => a.start_s - b.start_s),
    (e) => [e.subject_label, e.predicate, e.object_label].join("\n"),
  );
  return [...groups].map(([words, spans]) => ({
    title: triplet(...words.split("\n").map(firstName)),
    colour: colourOf(spans[0].object),
    spans,
  }));
}

function modelFields(video, graphs, models, player) {
  const names = namesFor("graph", models);
  const onchange = () =>
    go(link("videos", video.id, { model: model.value, versus: versus.value, t: player.timeS.toFixed(1) }));
  const model = select({ onchange }, names, graphs[0].model);
  const versus = select(
    { onchange },
    [["", "Nothing"], ...names.filter((name) => name !== model.value)],
    graphs[1]?.model,
  );
  return [field("Model", model), names.length > 1 && field("Compare with", versus)];
}

function filterFields(graphs, filter, refresh) {
  const events = graphs.flatMap((graph) => graph.events);
  const choice = (name, values) => {
    const onchange = ({ target }) => {
      filter[name] = target.value;
      refresh();
    };
    return select({ onchange }, [["", "All"], ...[...new Set(values)].sort()]);
  };
  const shown = h("span", { class: "time" }, "0.00");
  const oninput = ({ target }) => {
    filter.score = target.valueAsNumber;
    shown.textContent = filter.score.toFixed(2);
    refresh();
  };
  return [
    field(
      "Object",
      choice(
        "object",
        events.flatMap((event) => [event.subject_label, event.object_label]),
      ),
    ),
    field(
      "Predicate",
      choice(
        "predicate",
        events.map((event) => event.predicate),
      ),
    ),
    field(["Lowest score ", shown], h("input", { type: "range", max: 1, step: 0.01, value: 0, oninput })),
  ];
}

function locator(video, models, player, signal) {
  const progress = progressBar();
  const found = h("div", { class: "row" });
  const trained = namesFor("locate", models);

  async function locate(fields) {
    fill(found);
    const job = await finish(await submit("locate", { ...fields, video_id: video.id }), signal, progress.job).finally(
      progress.clear,
    );
    const { spans } = await get(`jobs/${job.id}/result`);
    const choice = (part) =>
      button([span(part), h("small", {}, part.score.toFixed(2))], () => player.seek(part.start_s), { class: "found" });
    fill(found, spans.length ? spans.map(choice) : muted("It fits nowhere."));
    if (spans.length) player.seek(spans[0].start_s);
  }
  const sentence = h("input", {
    name: "sentence",
    required: true,
    placeholder: "she opens the door",
    "aria-label": "Sentence",
  });
  const model =
    trained.length > 0 && select({ name: "model", "aria-label": "Locating model" }, ["default", ...trained]);
  return form({ class: "stack" }, locate, row(sentence, model, h("button", {}, "Locate")), progress.element, found);
}
