// A video or a picture, and the time that everything beside it follows.
import { finish, mediaUrl, rendered } from "../api.js";
import { useLifetime } from "../data.js";
import { stageOf } from "../parts/progress.js";
import { route, setQuery } from "../router.js";
import { signal, useEffect, useMemo } from "../ui.js";

class Player {
  timeS = signal(0);
  /** Changes whenever the element's pixels, volume or playing state may have. */
  updates = signal(0);
  status = signal("Loading…");
  #isLoaded = false;
  #request;

  constructor(video, durationS) {
    Object.assign(this, { video, durationS });
    this.media = document.createElement(video.is_still ? "img" : "video");
    Object.assign(this.media, { playsInline: true, alt: video.name });
    this.timeS.value = Math.min(Number(route.peek().query.t) || 0, durationS);
  }

  seek(timeS) {
    if (this.video.is_still) return;
    this.timeS.value = Math.min(timeS, this.durationS);
    if (this.#isLoaded) this.media.currentTime = this.timeS.peek();
    this.#remember();
  }

  pause() {
    this.media.pause?.();
  }

  toggle() {
    if (!this.#isLoaded || this.video.is_still) return;
    if (!this.media.paused) return this.pause();
    // It rejects when a pause overtakes it.
    this.media.play().catch((error) => error.name === "AbortError" || (this.status.value = error.message));
  }

  async start(signal) {
    signal.addEventListener("abort", () => {
      cancelAnimationFrame(this.#request);
      this.pause();
    });
    await this.#load(signal);
    this.#isLoaded = true;
    this.status.value = "";
    this.updates.value++;
    if (this.video.is_still) return;
    this.media.currentTime = this.timeS.peek();
    for (const name of ["play", "pause", "seeked", "volumechange"]) {
      this.media.addEventListener(name, () => this.#tick(), { signal });
    }
    this.media.addEventListener("timeupdate", () => this.#remember(), { signal });
  }

  #remember() {
    setQuery({ t: Math.ceil(1000 * this.timeS.peek()) / 1000 || null });
  }

  #tick() {
    cancelAnimationFrame(this.#request);
    this.timeS.value = this.media.currentTime;
    this.updates.value++;
    if (!this.media.paused) this.#request = requestAnimationFrame(() => this.#tick());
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
    if (!is_still && /\.(mp4|m4v|mov|webm)$/i.test(name) && (await open("file")) && agrees()) return;
    if (!is_still) await this.#convert(signal);
    if (!(await open(is_still ? "frame?size_px=1600" : "playable"))) throw new Error(`${name} cannot be shown.`);
    signal.throwIfAborted();
  }

  #convert(signal) {
    const show = (job) => (this.status.value = `Converting it for this browser (${stageOf(job)})…`);
    const firstByte = { signal, headers: { Range: "bytes=0-0" } };
    return rendered(`videos/${this.video.id}/playable`, (job) => finish(job, signal, show), firstByte);
  }
}

/** It starts at the address's `t`, and keeps that current. */
export function usePlayer(video, durationS) {
  const player = useMemo(() => new Player(video, durationS), []);
  const lifetime = useLifetime();
  useEffect(() => void player.start(lifetime).catch((error) => (player.status.value = error.message)), []);
  return player;
}
