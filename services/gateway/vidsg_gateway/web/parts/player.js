// A video or picture with boxes and relations over it.
import { mediaUrl } from "../api.js";
import { button, clock, fill, h } from "../dom.js";
import { drawFrame } from "./overlay.js";

const PLAY = "M7 4.5v15l13-7.5z";
const PAUSE = "M6 5h4v14H6zm8 0h4v14h-4z";

export class Player {
  #listeners = [];
  #timeS = 0;

  constructor(video, durationS, signal) {
    Object.assign(this, { video, durationS });
    this.media = h(video.is_still ? "img" : "video", { playsinline: true, alt: video.name });
    this.status = h("p", { class: "status" }, "Loading…");
    this.controls = !video.is_still && this.#controls();
    signal.addEventListener("abort", () => this.media.pause?.());
    this.#load(signal).then(
      () => fill(this.status),
      (error) => fill(this.status, error.message),
    );
  }

  get timeS() {
    return this.#timeS;
  }

  seek(timeS) {
    if (this.video.is_still) return;
    this.media.currentTime = this.#timeS = Math.min(timeS, this.durationS);
    this.redraw();
  }

  /** Calls `listener` now, and whenever the time or a filter changes. */
  onTime(listener) {
    this.#listeners.push(listener);
    listener(this.#timeS);
  }

  redraw() {
    for (const listener of this.#listeners) listener(this.#timeS);
  }

  /** The picture under `frameOf(timeS)`. A stage after the first copies its pixels, so the two never drift. */
  stage(frameOf) {
    const { width, height } = this.video;
    const scale = Math.min(1, 1280 / Math.max(width, height));
    const copy =
      this.media.parentNode && h("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
    const overlay = h("div", { class: "overlay" });
    new ResizeObserver(() => drawFrame(overlay, frameOf(this.#timeS))).observe(overlay);
    this.onTime((timeS) => {
      if (copy && (this.media.readyState || this.media.naturalWidth))
        copy.getContext("2d").drawImage(this.media, 0, 0, copy.width, copy.height);
      drawFrame(overlay, frameOf(timeS));
    });
    const picture = h(
      "div",
      { class: "picture", style: { "--aspect": width / height } },
      copy || [this.media, this.status],
      overlay,
    );
    return h("div", { class: "stage", onclick: () => this.#toggle() }, picture);
  }

  #toggle() {
    if (this.media.paused) this.media.play();
    else this.media.pause?.();
  }

  #controls() {
    const icon = h("path", { d: PLAY });
    const toggle = button(h("svg", { viewBox: "0 0 24 24" }, icon), () => this.#toggle(), {
      class: "play",
      "aria-label": "Play",
    });
    const oninput = () => this.seek(slider.valueAsNumber);
    const slider = h("input", { type: "range", max: this.durationS, step: 0.1, "aria-label": "Time", oninput });
    const time = h("span", { class: "time" });
    this.onTime((timeS) => {
      slider.value = timeS;
      time.textContent = `${clock(timeS)} / ${clock(this.durationS)}`;
    });
    let request;
    const tick = () => {
      cancelAnimationFrame(request);
      this.#timeS = this.media.currentTime;
      this.redraw();
      icon.setAttribute("d", this.media.paused ? PLAY : PAUSE);
      toggle.ariaLabel = this.media.paused ? "Play" : "Pause";
      if (!this.media.paused) request = requestAnimationFrame(tick);
    };
    for (const name of ["play", "pause", "seeked"]) this.media.addEventListener(name, tick);
    return h("div", { class: "controls" }, toggle, slider, time);
  }

  async #load(signal) {
    const { id, is_still, name, width, height } = this.video;
    const open = async (route) => {
      this.media.src = await mediaUrl(`videos/${id}/${route}`, signal);
      return new Promise((resolve) => {
        this.media.onload = this.media.onloadeddata = () => resolve(true);
        this.media.onerror = () => resolve(false);
      });
    };
    // The original serves if the browser agrees with the server on its shape and its length.
    const agrees = () =>
      Math.abs(this.media.videoWidth / this.media.videoHeight - width / height) < 0.02 &&
      Math.abs(this.media.duration - this.durationS) < 0.25;
    if (is_still || !(/\.(mp4|m4v|mov|webm)$/i.test(name) && (await open("file")) && agrees())) {
      if (!is_still) fill(this.status, "Converting it for this browser…");
      if (!(await open(is_still ? "frame?size_px=1600" : "playable"))) throw new Error(`${name} cannot be shown.`);
    }
    this.seek(this.#timeS);
    this.redraw();
  }
}
