// The player's picture under one scene or two, with its controls.
import { clock } from "../format.js";
import { effect, html, useEffect, useLayoutEffect, useRef } from "../ui.js";
import { Overlay } from "./overlay.js";

const ICONS = {
  Play: "M7 4.5v15l13-7.5z",
  Pause: "M6 5h4v14H6zm8 0h4v14h-4z",
  Mute: "M3 9h4l5-5v16l-5-5H3zm11-1a4.5 4.5 0 0 1 0 8zm0-4.5a8.7 8.7 0 0 1 0 17v-2a6.7 6.7 0 0 0 0-13z",
  Unmute: "M3 9h4l5-5v16l-5-5H3zm12 2h7v2h-7z",
  "Full screen": "M4 4h6v2H6v4H4zm10 0h6v6h-2V6h-4zM4 14h2v4h4v2H4zm14 0h2v6h-6v-2h4z",
};
const COPY_SIZE_PX = 1280;

const IconButton = ({ name, onClick }) =>
  html`<button type="button" class="icon" aria-label=${name} title=${name} onClick=${onClick}>
    <svg viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>
  </button>`;

/** Draws `children(timeS)` again as the video plays, and nothing around it. */
export const AtTime = ({ player, children }) => children(player.timeS.value);

/** A pane is `{ title, sceneAt(timeS) }`. */
export function Screen({ player, panes }) {
  const element = useRef(null);
  const { width, height, is_still } = player.video;
  const pane = ({ title, sceneAt }, index) =>
    html`<div class="pane">
      ${panes.length > 1 && html`<h2>${title}</h2>`}
      <div class="stage" onClick=${() => player.toggle()}>
        <div class="picture" style=${{ "--aspect": width / height }}>
          ${index ? html`<${Copy} player=${player} />` : html`<${Media} media=${player.media} />`}
          <${AtTime} player=${player}>${(timeS) => html`<${Overlay} scene=${sceneAt(timeS)} />`}<//>
          ${player.status.value && html`<p class="status">${player.status.value}</p>`}
        </div>
      </div>
    </div>`;
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : element.current.requestFullscreen();
  return html`<div ref=${element} class="screen">
    <div class="panes">${panes.map(pane)}</div>
    <div class="controls">
      ${!is_still && html`<${Controls} player=${player} />`}
      ${document.fullscreenEnabled && html`<${IconButton} name="Full screen" onClick=${toggleFullScreen} />`}
    </div>
  </div>`;
}

export function Media({ media }) {
  const holder = useRef(null);
  useLayoutEffect(() => holder.current.replaceChildren(media), [media]);
  return html`<div ref=${holder} class="media" />`;
}

/** The second pane copies the first one's pixels, so the two never drift. */
function Copy({ player: { video, media, updates } }) {
  const canvas = useRef(null);
  const scale = Math.min(1, COPY_SIZE_PX / Math.max(video.width, video.height));
  const [width, height] = [video.width, video.height].map((side) => Math.round(side * scale));
  useEffect(() => {
    const context = canvas.current.getContext("2d");
    return effect(() => void (updates.value && context.drawImage(media, 0, 0, width, height)));
  }, []);
  return html`<canvas ref=${canvas} width=${width} height=${height} />`;
}

function Controls({ player }) {
  const { media, durationS } = player;
  const [timeS] = [player.timeS.value, player.updates.value];
  const setVolume = ({ target }) => Object.assign(media, { volume: target.valueAsNumber, muted: false });
  return html`
    <${IconButton} name=${media.paused ? "Play" : "Pause"} onClick=${() => player.toggle()} />
    <input
      type="range"
      aria-label="Time"
      aria-valuetext=${clock(timeS)}
      max=${durationS}
      step="0.1"
      value=${timeS}
      onInput=${({ target }) => player.seek(target.valueAsNumber)}
    />
    <span class="time">${clock(timeS)} / ${clock(durationS)}</span>
    <${IconButton} name=${media.muted ? "Unmute" : "Mute"} onClick=${() => (media.muted = !media.muted)} />
    <input
      type="range"
      class="volume"
      aria-label="Volume"
      max="1"
      step="0.05"
      value=${media.muted ? 0 : media.volume}
      onInput=${setVolume}
    />
  `;
}
