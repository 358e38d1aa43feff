// How often and how long each activity happens, in a video or a data set.
import { usePages } from "../data.js";
import { counted, duration, firstName, phrase, span } from "../format.js";
import { link, route, setQuery } from "../router.js";
import { html } from "../ui.js";
import { Card, Table, pending } from "./basics.js";
import { Form } from "./forms.js";

const VIDEOS_A_PAGE = 100;
const MOST_SPANS = 6;
const sum = (tallies, name) => tallies.reduce((total, tally) => total + tally[name], 0);
const didNotHappen = (activity) => [html`<b>${activity}</b> <small>did not happen</small>`, 0];

/** `rowsOf(summaries)` gives the table's rows. The activities that were asked about are in the address. */
function Summary({ of, version, headers, rowsOf }) {
  const { activities = "" } = route.value.query;
  const activity = activities.split(",").map((words) => words.trim());
  const options = { everyS: null, version, counter: "summaries" };
  const list = usePages("summary", { ...of, activity, limit: VIDEOS_A_PAGE }, options);
  const rows = list.data && rowsOf(list.data.items, activity.some(Boolean));
  const unpredicted = list.data?.pages.flatMap((page) => page.unpredicted) ?? [];
  return html`<${Card} title="Summary">
    <${Form} onSubmit=${async (values) => setQuery(values)}>
      <div class="row">
        <input
          name="activities"
          aria-label="Activities"
          defaultValue=${activities}
          placeholder="All, or such as: sitting down, cooking"
        />
        <button>Count</button>
      </div>
    <//>
    ${
      pending(list) ??
      (rows.length
        ? html`<${Table} label="Summary" headers=${headers} rows=${rows} />`
        : html`<p class="muted">No events to count.</p>`)
    }
    ${
      unpredicted.length > 0 &&
      html`<p class="muted">
        ${`Left out: ${counted(unpredicted.length, "video")} that ${of.model} has not predicted.`}
      </p>`
    }
    ${
      list.more &&
      html`<button type="button" onClick=${list.more}>
        ${`Only ${list.data.items.length} videos are counted. Count more`}
      </button>`
    }
  <//>`;
}

function some(items, draw) {
  const rest = items.length - MOST_SPANS;
  return html`<div class="row">
    ${items.slice(0, MOST_SPANS).map(draw)}${rest > 0 && html`<small>and ${rest} more</small>`}
  </div>`;
}

/** Unless activities are asked about, it has only those of the events that pass the filter. */
export function VideoSummary({ player, pane: { graph, things, filter, events }, version }) {
  const shown = new Set(
    events.map(({ subject, predicate, object_label }) => `${subject} ${phrase(predicate, object_label)}`),
  );
  const isShown = (subject, activity, isAsked) =>
    isAsked || !(filter.predicate || filter.object)
      ? filter.subject == null || subject === filter.subject
      : shown.has(`${subject} ${activity}`);
  const seek = (part) =>
    html`<button type="button" class="found" onClick=${() => player.seek(part.start_s)}>${span(part)}</button>`;
  const rowsOf = ([summary], isAsked) =>
    (summary?.activities ?? []).flatMap(({ activity, happened, subjects }) => {
      const own = subjects.filter(({ subject }) => isShown(subject, activity, isAsked));
      own.sort((a, b) => a.subject - b.subject);
      const row = ({ subject, subject_label, count, total_s, spans }) => {
        const who = things.get(subject)?.name ?? firstName(subject_label) ?? "someone";
        return [html`<b>${activity}</b> <small>${who}</small>`, count, duration(total_s), some(spans, seek)];
      };
      return happened ? own.map(row) : [didNotHappen(activity)];
    });
  const of = { video_id: graph.video.id, model: graph.model, min_score: filter.min_score };
  return html`<${Summary}
    of=${of}
    version=${version}
    rowsOf=${rowsOf}
    headers=${["Activity", "Times", "Total", "When"]}
  />`;
}

export function DatasetSummary({ dataset, model, version }) {
  function rowsOf(summaries, isAsked) {
    const tallies = summaries.flatMap(({ video, activities }) => activities.map((tally) => ({ ...tally, video })));
    const groups = [...Map.groupBy(tallies, ({ activity }) => activity)];
    if (!isAsked)
      groups.sort(([, a], [, b]) => sum(b, "total_s") - sum(a, "total_s") || sum(b, "count") - sum(a, "count"));
    const open = ({ video, spans }) =>
      html`<a href=${link("videos", video.id, { model, t: spans[0]?.start_s })}>${video.name}</a>`;
    return groups.map(([activity, all]) => {
      const own = all.filter(({ happened }) => happened);
      if (!own.length) return didNotHappen(activity);
      const title = html`<b>${activity}</b> <small>in ${counted(own.length, "video")}</small>`;
      const totalS = sum(own, "total_s"); // of pictures, none
      return [title, sum(own, "count"), totalS > 0 && duration(totalS), some(own, open)];
    });
  }
  const headers = ["Activity", "Times", "Total", "Where"];
  return html`<${Summary} of=${{ dataset, model }} version=${version} rowsOf=${rowsOf} headers=${headers} />`;
}
