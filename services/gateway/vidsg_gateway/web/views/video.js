// A video with one model's prediction, or two side by side.
import { get, submit } from "../api.js";
import { namesFor, useAll, useData, useGet } from "../data.js";
import { clock } from "../format.js";
import { Card, Note, Notice, pending } from "../parts/basics.js";
import { ExportButton } from "../parts/export.js";
import { Select } from "../parts/forms.js";
import { useJob } from "../parts/progress.js";
import { VideoSummary } from "../parts/summary.js";
import { VideoHeading } from "../parts/videos.js";
import { Diagram } from "../player/diagram.js";
import { Filters, clearFilters } from "../player/filters.js";
import { filterOf, isFiltered, passes, sceneAt, thingsIn } from "../player/frames.js";
import { groupsOf } from "../player/lanes.js";
import { Locate } from "../player/locate.js";
import { usePlayer } from "../player/player.js";
import { AtTime, Screen } from "../player/screen.js";
import { Timeline } from "../player/timeline.js";
import { VideoZones } from "../player/zones.js";
import { link, setQuery } from "../router.js";
import { Taught, TeachBar, Unsure, captionGroup, denialOf } from "../teaching/teach.js";
import { html, useMemo, useState } from "../ui.js";

export function VideoView({ id, query }) {
  const [video, models] = [useGet(`videos/${encodeURIComponent(id)}`), useAll("models")];
  return pending(video, models) ?? html`<${Prediction} video=${video.data} models=${models.data} query=${query} />`;
}

/** A model's stored graph. If there is none, the job that is making it is followed, or one is started. */
function useGraph(video, model, version) {
  const [progress, follow] = useJob();
  async function load(signal) {
    if (!model) return null;
    if (!(await get(`videos/${video.id}`, {}, signal)).models.includes(model.name)) {
      const { items } = await get("jobs", { kind: "predict", limit: 100 }, signal);
      const started = items.find((job) => !job.ended_at && job.video?.id === video.id && job.model === model.name);
      await follow(started ?? (await submit("predict", { video_id: video.id, model: model.name })), signal);
    }
    const graph = await get(`videos/${video.id}/graph`, { model: model.name }, signal);
    return { graph, things: thingsIn(graph.frames) };
  }
  return { ...useData([model?.name, model?.created_at], load, { everyS: null, version }), progress };
}

function Prediction({ video, models, query }) {
  const [fallback] = useState(video.models[0] ?? "default");
  const [version, setVersion] = useState(0);
  const name = query.model ?? fallback;
  const model = models.find((model) => model.name === name);
  const versus = models.find((model) => model.name === query.versus && model.name !== name);
  const [first, second] = [useGraph(video, model, version), useGraph(video, versus, version)];
  const filter = filterOf(query);
  const gone = html`<${Notice} title="There is no model named “${name}”" text="It may have been deleted.">
    <a class="button" href=${link("videos", video.id)}>Show another prediction</a>
  <//>`;
  const stretches = model?.card?.report.assessment?.caption_next ?? [];
  const unsure = stretches[query.unsure - 1]?.video_id === video.id ? stretches[query.unsure - 1] : null;
  return html`
    <${VideoHeading} video=${video}>
      ${first.data && html`<${ExportButton} video=${video} of="graph" model=${name} filter=${isFiltered(filter) && filter} />`}
    <//>
    ${unsure && html`<${Unsure} video=${video} model=${name} stretches=${stretches} index=${query.unsure - 1} />`}
    ${first.progress}${second.progress}${second.error && pending(second)}
    ${
      !model
        ? gone
        : first.data
          ? html`<${Viewer} video=${video} models=${models} loaded=${[first.data, second.data].filter(Boolean)} filter=${filter}
            versus=${versus?.name} unsure=${unsure} version=${version} onPredicted=${() => setVersion(version + 1)} />`
          : !first.progress && pending(first)
    }
  `;
}

function Viewer({ video, models, loaded, filter, versus, unsure, version, onPredicted }) {
  const { graph } = loaded[0];
  const player = usePlayer(video, graph.video.duration_s);
  const { data: corrections = [] } = useAll(`videos/${video.id}/corrections`);
  const [{ chosen, marked }, select] = useState({ marked: unsure && { start_s: unsure.start_s, end_s: unsure.end_s } });
  const panes = useMemo(
    () =>
      loaded.map(({ graph, things }) => {
        const shown = {
          frames: graph.frames,
          events: graph.events.filter((event) => passes(event, filter)),
          things,
          filter,
        };
        return { ...shown, graph, title: graph.model, sceneAt: (timeS) => sceneAt(shown, timeS) };
      }),
    [loaded[0], loaded[1], JSON.stringify(filter)],
  );

  const diagram = (pane) =>
    html`<${AtTime} player=${player}>${(timeS) => html`<${Diagram} scene=${pane.sceneAt(timeS)} />`}<//>`;
  function timeline({ graph, events, things }) {
    const describe = (event) => ({
      isChosen: event === chosen?.event,
      ...(denialOf(event, corrections) && { kind: "denied", note: "marked as false" }),
    });
    const groups = groupsOf(events, things, {
      describe,
      picked: filter.subject,
      onPick: (subject) => setQuery({ subject }),
    });
    const captions = video.is_still ? [] : [captionGroup({ video, durationS: player.durationS })];
    const hiddenCount = graph.events.length - events.length;
    return html`
      ${!graph.events.length && html`<p class="muted">The model sees nothing happen here.</p>`}
      <${Timeline} player=${player} groups=${[...groups, ...captions]} marked=${marked}
        onMark=${(marked) => select({ marked })} onChoose=${(bar) => select(bar.event ? { chosen: bar } : {})} />
      ${
        isFiltered(filter) &&
        html`<p class="muted">The filters hide ${hiddenCount} of ${graph.events.length} events.
        <button type="button" class="quiet" onClick=${clearFilters}>Clear the filters</button>
      </p>`
      }
    `;
  }
  const names = namesFor("graph", models);
  const others = [["", "Nothing"], ...names.filter((name) => name !== graph.model)];
  const isChosenShown = panes.some(({ events }) => events.includes(chosen?.event));
  const isAlone = panes.length === 1;
  return html`
    ${graph.video.partial && html`<${Note} kind="warning" text="The file is cut short at ${clock(player.durationS)}." />`}
    <div class=${isAlone ? "viewer" : ""}>
      <${Screen} player=${player} panes=${panes} />
      ${
        isAlone &&
        html`<div class="side">
        <section class="card" tabindex="0" aria-label="This frame"><h2>This frame</h2>${diagram(panes[0])}</section>
        ${!video.is_still && html`<${Locate} player=${player} models=${namesFor("locate", models)} />`}
      </div>`
      }
    </div>
    <${Card}>
      <div class="row">
        ${
          names.length > 1 &&
          html`
          <${Select} label="Model" choices=${names} value=${graph.model}
            onChoose=${(model) => setQuery({ model, versus: model === versus ? graph.model : versus })} />
          <${Select} label="Compare with" choices=${others} value=${versus ?? ""} onChoose=${(versus) => setQuery({ versus })} />
        `
        }
        <${Filters} panes=${panes} filter=${filter} />
      </div>
      ${isAlone ? timeline(panes[0]) : html`<div class="pair">${panes.map((pane) => html`<div class="stack"><h2>${pane.title}</h2>${timeline(pane)}</div>`)}</div>`}
      <${TeachBar} player=${player} video=${video} chosen=${isChosenShown && chosen} marked=${marked}
        corrections=${corrections} onDone=${() => select({})} />
      ${isAlone && html`<${VideoZones} player=${player} graph=${graph} onPredicted=${onPredicted} />`}
    <//>
    ${!isAlone && html`<div class="pair">${panes.map((pane) => html`<${Card} title="This frame, by ${pane.title}">${diagram(pane)}<//>`)}</div>`}
    <${Taught} video=${video} model=${graph.model} corrections=${corrections} />
    ${isAlone && !video.is_still && html`<${VideoSummary} player=${player} pane=${panes[0]} version=${version} />`}
  `;
}
