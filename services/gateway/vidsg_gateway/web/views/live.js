// The browser's camera, watched as it runs.
import { useLifetime } from "../data.js";
import { clock, counted, firstName, scoreText, span } from "../format.js";
import { closeCamera, openCamera } from "../live/camera.js";
import { Feed, snapshot } from "../live/feed.js";
import { Card, Heading, Note, Notice, Table, Triplet } from "../parts/basics.js";
import { Button } from "../parts/forms.js";
import { useModelChoice } from "../parts/models.js";
import { Diagram } from "../player/diagram.js";
import { BoxField } from "../player/drawing.js";
import { NO_FRAME, sceneOfFrame } from "../player/frames.js";
import { Overlay } from "../player/overlay.js";
import { Media } from "../player/screen.js";
import { Zones } from "../player/zones.js";
import { setQuery } from "../router.js";
import { html, useEffect, useMemo, useState } from "../ui.js";

const PRIVACY = "Two pictures a second go to this server. Nothing is stored.";

function Picture({ blob }) {
  const url = useMemo(() => URL.createObjectURL(blob), [blob]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return html`<img src=${url} alt="" draggable=${false} />`;
}

function Snapshot({ camera }) {
  const [blob, setBlob] = useState(null);
  useEffect(() => void snapshot(camera).then(setBlob), []);
  return html`<${BoxField} aspect=${camera.videoWidth / camera.videoHeight}
    >${blob && html`<${Picture} blob=${blob} />`}<//
  >`;
}

export function LiveView({ query }) {
  const { model, field: modelField } = useModelChoice();
  const [camera, setCamera] = useState(null);
  const [feed, setFeed] = useState(null);
  const [attempt, setAttempt] = useState(0);
  const lifetime = useLifetime();
  const settings = { model, zones: JSON.parse(query.zones ?? "[]") };
  useEffect(() => {
    if (!camera) return;
    const opened = new Feed(camera, settings);
    setFeed(opened);
    return () => opened.end();
  }, [camera, JSON.stringify(settings), attempt]);
  useEffect(() => {
    if (!camera) return;
    camera.srcObject.getTracks()[0].onended = () => setCamera(null);
    return () => closeCamera(camera);
  }, [camera]);

  async function start() {
    const opened = await openCamera();
    if (lifetime.aborted) closeCamera(opened);
    else setCamera(opened);
  }
  const setZones = (zones) => setQuery({ zones: zones.length ? JSON.stringify(zones) : null });
  return html`
    <${Heading} title="Live" note="Who does what in front of this browser's camera, a few seconds behind.">
      ${modelField} ${camera && html`<${Button} onClick=${() => setCamera(null)}>Stop<//>`}
    <//>
    ${
      !camera &&
      html`<${Notice} title="The camera is off" text=${PRIVACY}
        ><${Button} class="primary" onClick=${start}>Start the camera<//><//
      >`
    }
    ${
      camera &&
      feed?.failure.value &&
      html`<${Note} kind="warning" text=${feed.failure.value}
        ><${Button} onClick=${() => setAttempt(attempt + 1)}>Try again<//><//
      >`
    }
    ${camera && feed && html`<${Watching} camera=${camera} feed=${feed} />`}
    ${
      feed &&
      html`<${Card} title="Events">
        ${
          camera &&
          html`<${Zones}
            zones=${settings.zones}
            onChange=${setZones}
            picture=${() => html`<${Snapshot} camera=${camera} />`}
            effect=${html`<p class="muted">Watching starts anew, with an empty list of events.</p>`}
          />`
        }
        <${Events} events=${feed.events.value} />
      <//>`
    }
  `;
}

/** Boxes are drawn on the picture that they were found in. The camera itself is inset. */
function Watching({ camera, feed }) {
  const frame = feed.frame.value;
  const things = new Map(frame?.objects.map(({ id, label }) => [id, { name: `${firstName(label)} ${id}` }]));
  const scene = sceneOfFrame(frame ?? NO_FRAME, things);
  const skippedCount = feed.skippedCount.value;
  return html`<div class="viewer">
    <div class="screen">
      <div class="stage">
        <div class="picture" style=${{ "--aspect": camera.videoWidth / camera.videoHeight }}>
          ${frame && html`<${Picture} blob=${frame.picture} /><${Overlay} scene=${scene} />`}
          <div key="camera" class=${frame ? "inset" : ""}><${Media} media=${camera} /></div>
        </div>
      </div>
      <div class="controls">
        <span class="time">
          ${frame ? clock(frame.time_s) : feed.failure.value ? "Not watching" : "Waiting for the first answer…"}
          ${skippedCount > 0 && ` · ${counted(skippedCount, "frame")} skipped to keep up`}
        </span>
      </div>
    </div>
    <div class="side">
      <section class="card" tabindex="0" aria-label="This frame">
        <h2>This frame</h2>
        ${frame && html`<${Diagram} scene=${scene} />`}
      </section>
    </div>
  </div>`;
}

function Events({ events }) {
  const row = (event) => [
    html`<${Triplet}
      words=${[`${firstName(event.subject_label)} ${event.subject}`, event.predicate, event.object_label]}
    />`,
    event.isUnderWay
      ? html`<span class="tag">since ${clock(event.start_s)}</span>`
      : html`<span class="time">${span(event)}</span>`,
    scoreText(event.score),
  ];
  if (!events.length) return html`<p class="muted">None yet.</p>`;
  return html`<${Table} label="Events" headers=${["Event", "When", "Score"]} rows=${events.map(row)} />`;
}
