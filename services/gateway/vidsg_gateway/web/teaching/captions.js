// A video's captions, and what is said not to happen in it.
import { get, post, send } from "../api.js";
import { clock } from "../format.js";
import { Item } from "../parts/basics.js";
import { DeleteButton, ask } from "../parts/dialog.js";
import { Button, Field, Form, objection } from "../parts/forms.js";
import { html } from "../ui.js";
import { SpanFields, spanIn } from "./corrections.js";

export const addCaption = (video, caption) => post(`videos/${video.id}/captions`, caption);

const change = (video, route, method, json) =>
  send(`videos/${video.id}${route}`, { method, json, headers: { "If-Match": `"${video.version}"` } });

/** The caption may have moved in the list while its dialog was open, so it is looked up again. */
async function changeCaption({ id }, caption, method, json) {
  const video = await get(`videos/${id}`);
  const index = video.captions.findIndex((other) => JSON.stringify(other) === JSON.stringify(caption));
  if (index < 0)
    throw objection("This caption has been changed or removed elsewhere. Close this to see how it is now.");
  await change(video, `/captions/${index}`, method, json);
}

function editCaption(video, caption) {
  const save = async (values) => changeCaption(video, caption, "PUT", { text: values.text, ...spanIn(values) });
  ask(
    { title: "Edit the caption", action: "Save", onSubmit: save },
    html`
      <${Field} label="Caption" name="text" defaultValue=${caption.text} required />
      <${SpanFields} start_s=${caption.start_s} end_s=${caption.end_s} />
      <p class="muted">With no times, it describes the whole video.</p>
    `,
  );
}

export const CaptionItems = ({ video }) =>
  video.captions.map((caption) => {
    const { text, start_s, end_s, model_written } = caption;
    const times = [start_s != null && `from ${clock(start_s)}`, end_s != null && `to ${clock(end_s)}`];
    const notes = [...times, model_written && "(model-written)"].filter(Boolean).join(" ");
    return html`<${Item} text=${html`${text} <small>${notes}</small>`}>
      <${Button} class="quiet" aria-label="Edit ${text}" onClick=${() => editCaption(video, caption)}>Edit<//>
      <${DeleteButton}
        class="quiet danger"
        action="Remove"
        name="this caption"
        aria-label="Remove ${text}"
        consequence=${html`<q>${text}</q>`}
        onDelete=${() => changeCaption(video, caption, "DELETE")}
      />
    <//>`;
  });

export const AbsentItems = ({ video }) =>
  video.absent.map((words) => {
    const discard = () => change(video, "", "PATCH", { absent: video.absent.filter((other) => other !== words) });
    return html`<${Item} key=${words} text=${html`Does not happen: ${words}`}>
      <${DeleteButton}
        class="quiet danger"
        action="Remove"
        name="“${words}”"
        aria-label="Remove ${words}"
        consequence="Training will no longer take it that this does not happen here."
        onDelete=${discard}
      />
    <//>`;
  });

export const CaptionForms = ({ video }) =>
  html`<div class="pair">
    <${Form} resets onSubmit=${(caption) => addCaption(video, caption)}>
      <div class="row">
        <${Field}
          label="New caption"
          name="text"
          required
          placeholder="A person picks up a cup, then drinks from it."
        />
        <button>Add caption</button>
      </div>
    <//>
    <${Form} resets onSubmit=${({ words }) => change(video, "", "PATCH", { absent: [...video.absent, words] })}>
      <div class="row">
        <${Field} label="What does not happen here" name="words" required placeholder="stirring" />
        <button>Add</button>
      </div>
    <//>
  </div>`;
