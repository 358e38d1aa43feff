// Zones: named parts of the picture, which people and things are in, enter and leave.
import { finish, submit } from "../api.js";
import { ask } from "../parts/dialog.js";
import { Button, Field, objection } from "../parts/forms.js";
import { Working } from "../parts/progress.js";
import { setQuery } from "../router.js";
import { html, signal, useMemo } from "../ui.js";
import { FrameBoxField, boxIn } from "./drawing.js";

/** A graph does not flag its zones. They are its objects that are certain, and in the same place in every frame. */
function zonesIn(frames) {
  const isFixed = ({ id, score, box }) =>
    score === 1 &&
    frames.every(({ objects }) => objects.some((other) => other.id === id && String(other.box) === String(box)));
  return (frames[0]?.objects ?? []).filter(isFixed).map(({ label, box }) => ({ name: label, box }));
}

/** `picture` is a `BoxField`. `onChange(zones, signal)` puts new zones to use, which `effect` tells of. */
export function Zones({ zones, picture, effect, onChange }) {
  function draw() {
    async function save(values, { signal }) {
      if (zones.some(({ name }) => name === values.name))
        throw objection(`There is a zone named “${values.name}” already.`);
      await onChange([...zones, { name: values.name, box: boxIn(values) }], signal);
    }
    const name = html`<${Field} label="Name of the zone" name="name" required placeholder="doorway" />`;
    ask({ title: "Draw a zone", action: "Save", onSubmit: save }, [name, picture(), effect]);
  }
  function discard(zone) {
    const onSubmit = async (_, { signal }) =>
      onChange(
        zones.filter((other) => other !== zone),
        signal,
      );
    ask({ title: `Remove the zone ${zone.name}?`, action: "Remove", onSubmit, isDestructive: true }, effect);
  }
  return html`<div class="row zones">
    <${Button} onClick=${draw}>Draw a zone<//>
    ${zones.map(
      (zone) =>
        html`<${Button} class="tag" aria-label="Remove the zone ${zone.name}" onClick=${() => discard(zone)}
          >${zone.name} ×<//
        >`,
    )}
    ${!zones.length && html`<small>to see who is in a place, enters it or leaves it</small>`}
  </div>`;
}

export function VideoZones({ player, graph, onPredicted }) {
  const job = signal(null);
  async function predict(zones) {
    const boxes = zones.length ? JSON.stringify({ zones }) : null;
    const started = await submit("predict", { video_id: graph.video.id, model: graph.model, boxes, replace: true });
    // The view must show the new prediction even if the dialog was closed meanwhile.
    await finish(started, null, (now) => (job.value = now)).finally(() => (job.value = null));
    setQuery({ subject: null }); // Ids belong to one prediction.
    onPredicted();
  }
  const picture = () => html`<${FrameBoxField} video=${player.video} timeS=${player.timeS.peek()} />`;
  const effect = html`
    <p class="muted">The video is predicted again, with the default settings, and that replaces this prediction.</p>
    <${Working} job=${job} />
  `;
  const zones = useMemo(() => zonesIn(graph.frames), [graph]);
  return html`<${Zones} zones=${zones} picture=${picture} effect=${effect} onChange=${predict} />`;
}
