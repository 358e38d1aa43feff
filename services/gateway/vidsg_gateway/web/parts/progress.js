// Uploads and jobs under way.
import { finish, isReachable, post } from "../api.js";
import { html, useState } from "../ui.js";
import { Button } from "./forms.js";

export const Progress = ({ text, share, children }) =>
  html`<div class="progress" role="status">
    <span>${text}</span>${children}
    ${
      Number.isFinite(share)
        ? html`<progress key="known" aria-label="Progress" value=${share} />`
        : html`<progress key="unknown" aria-label="Progress" />`
    }
  </div>`;

export function stageOf({ progress: { stage, done, total } }) {
  if (!isReachable.value) return "waiting for the server";
  return total ? `${stage}: ${done} of ${total}` : stage;
}

export const JobProgress = ({ job }) =>
  html`<${Progress} text=${stageOf(job)} share=${job.progress.done / job.progress.total}>
    <${Button} class="quiet" onClick=${() => post(`jobs/${job.id}/cancel`)}>Cancel<//>
  <//>`;

/** For a dialog, whose content is made once: `job` is a signal. */
export const Working = ({ job: { value: job } }) =>
  job && html`<${Progress} text=${stageOf(job)} share=${job.progress.done / job.progress.total} />`;

/** A progress bar, and `follow(job, signal)`, which shows it until the job has succeeded. */
export function useJob() {
  const [job, setJob] = useState(null);
  const follow = (started, signal) => finish(started, signal, setJob).finally(() => setJob(null));
  return [job && html`<${JobProgress} job=${job} />`, follow];
}

/** Such a job leaves out the videos that have no captions, which is no failure of its own. */
export const learnsFromCaptions = (kind) => kind === "train" || kind === "label";

export function JobState({ job: { kind, state, ended_at, counts } }) {
  if (!ended_at && !isReachable.value) return html`<span class="tag queued">unknown</span>`;
  if (state !== "succeeded" || !counts.items_failed) return html`<span class="tag ${state}">${state}</span>`;
  const share = `${counts.items_failed} of ${counts.items}`;
  const text = learnsFromCaptions(kind) ? `done, without ${share}` : `${share} failed`;
  return html`<span class="tag ${counts.items_failed < counts.items ? "partly" : "failed"}">${text}</span>`;
}
