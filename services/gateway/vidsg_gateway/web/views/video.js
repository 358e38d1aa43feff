// A video's view: getting the predictions that it shows.
import { get, submit } from "../api.js";
import { useAll, useData, useGet } from "../data.js";
import { Notice, pending } from "../parts/basics.js";
import { ExportButton } from "../parts/export.js";
import { useJob } from "../parts/progress.js";
import { VideoHeading } from "../parts/videos.js";
import { filterOf, isFiltered, thingsIn } from "../player/frames.js";
import { link } from "../router.js";
import { Unsure } from "../teaching/teach.js";
import { html, useState } from "../ui.js";
import { Viewer } from "./viewer.js";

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
      ${
        first.data &&
        html`<${ExportButton} video=${video} of="graph" model=${name} filter=${isFiltered(filter) && filter} />`
      }
    <//>
    ${unsure && html`<${Unsure} video=${video} model=${name} stretches=${stretches} index=${query.unsure - 1} />`}
    ${first.progress}${second.progress}${second.error && pending(second)}
    ${
      !model
        ? gone
        : first.data
          ? html`<${Viewer}
              video=${video}
              models=${models}
              loaded=${[first.data, second.data].filter(Boolean)}
              filter=${filter}
              versus=${versus?.name}
              unsure=${unsure}
              version=${version}
              onPredicted=${() => setVersion(version + 1)}
            />`
          : !first.progress && pending(first)
    }
  `;
}
