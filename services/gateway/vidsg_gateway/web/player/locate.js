// Finding the moment that a sentence describes.
import { get, submit } from "../api.js";
import { scoreText, span } from "../format.js";
import { Card } from "../parts/basics.js";
import { Form } from "../parts/forms.js";
import { useJob } from "../parts/progress.js";
import { html, useState } from "../ui.js";

export function Locate({ player, models }) {
  const [result, setResult] = useState(null);
  const [progress, follow] = useJob();
  async function locate(fields, { signal }) {
    setResult(null);
    const job = await follow(await submit("locate", { ...fields, video_id: player.video.id }), signal);
    const answer = await get(`jobs/${job.id}/result`, {}, signal);
    setResult(answer);
    if (answer.found && answer.spans.length) player.seek(answer.spans[0].start_s);
  }
  const choice = (part) =>
    html`<button type="button" class="found" onClick=${() => player.seek(part.start_s)}>
      ${span(part)}<small>${scoreText(part.score)}</small>
    </button>`;
  const spans = result && html`<div class="row">${result.spans.map(choice)}</div>`;
  const missing = html`
    <p role="status">“${result?.sentence}” was not found in this video.</p>
    ${
      result?.spans.length > 0 &&
      html`<details>
        <summary>Nearest misses</summary>
        ${spans}
      </details>`
    }
  `;
  return html`<${Card} title="Find a moment">
    <${Form} onSubmit=${locate}>
      <div class="row">
        <input name="sentence" required placeholder="she opens the door" aria-label="Sentence" />
        ${
          models.length > 0 &&
          html`<select name="model" aria-label="Locating model">
            ${["default", ...models].map((name) => html`<option>${name}</option>`)}
          </select>`
        }
        <button>Locate</button>
      </div>
      ${progress}${result && (result.found && result.spans.length ? spans : missing)}
    <//>
  <//>`;
}
