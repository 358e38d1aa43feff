// One model's prediction of a video, or two side by side.
import { namesFor, useAll } from "../data.js";
import { clock } from "../format.js";
import { Card, Note } from "../parts/basics.js";
import { Select } from "../parts/forms.js";
import { VideoSummary } from "../parts/summary.js";
import { Diagram } from "../player/diagram.js";
import { Filters, clearFilters } from "../player/filters.js";
import { isFiltered, passes, sceneAt } from "../player/frames.js";
import { groupsOf } from "../player/lanes.js";
import { Locate } from "../player/locate.js";
import { usePlayer } from "../player/player.js";
import { AtTime, Screen } from "../player/screen.js";
import { Timeline } from "../player/timeline.js";
import { VideoZones } from "../player/zones.js";
import { setQuery } from "../router.js";
import { Taught, TeachBar, captionGroup, denialOf } from "../teaching/teach.js";
import { html, useMemo, useState } from "../ui.js";

export function Viewer({ video, models, loaded, filter, versus, unsure, version, onPredicted }) {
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
      <${Timeline}
        player=${player}
        groups=${[...groups, ...captions]}
        marked=${marked}
        onMark=${(marked) => select({ marked })}
        onChoose=${(bar) => select(bar.event ? { chosen: bar } : {})}
      />
      ${
        isFiltered(filter) &&
        html`<p class="muted">
          The filters hide ${hiddenCount} of ${graph.events.length} events.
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
    ${
      graph.video.partial &&
      html`<${Note} kind="warning" text="The file is cut short at ${clock(player.durationS)}." />`
    }
    <div class=${isAlone ? "viewer" : ""}>
      <${Screen} player=${player} panes=${panes} />
      ${
        isAlone &&
        html`<div class="side">
          <section class="card" tabindex="0" aria-label="This frame">
            <h2>This frame</h2>
            ${diagram(panes[0])}
          </section>
          ${!video.is_still && html`<${Locate} player=${player} models=${namesFor("locate", models)} />`}
        </div>`
      }
    </div>
    <${Card}>
      <div class="row">
        ${
          names.length > 1 &&
          html`
            <${Select}
              label="Model"
              choices=${names}
              value=${graph.model}
              onChoose=${(model) => setQuery({ model, versus: model === versus ? graph.model : versus })}
            />
            <${Select}
              label="Compare with"
              choices=${others}
              value=${versus ?? ""}
              onChoose=${(versus) => setQuery({ versus })}
            />
          `
        }
        <${Filters} panes=${panes} filter=${filter} />
      </div>
      ${
        isAlone
          ? timeline(panes[0])
          : html`<div class="pair">
              ${panes.map(
                (pane) =>
                  html`<div class="stack">
                    <h2>${pane.title}</h2>
                    ${timeline(pane)}
                  </div>`,
              )}
            </div>`
      }
      <${TeachBar}
        player=${player}
        video=${video}
        chosen=${isChosenShown && chosen}
        marked=${marked}
        corrections=${corrections}
        onDone=${() => select({})}
      />
      ${isAlone && html`<${VideoZones} player=${player} graph=${graph} onPredicted=${onPredicted} />`}
    <//>
    ${
      !isAlone &&
      html`<div class="pair">
        ${panes.map((pane) => html`<${Card} title="This frame, by ${pane.title}">${diagram(pane)}<//>`)}
      </div>`
    }
    <${Taught} video=${video} model=${graph.model} corrections=${corrections} />
    ${isAlone && !video.is_still && html`<${VideoSummary} player=${player} pane=${panes[0]} version=${version} />`}
  `;
}
