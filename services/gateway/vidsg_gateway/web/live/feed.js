// Sends a camera's pictures to the server, and keeps what it says of them.
import { apiKey, errorOf } from "../api.js";
import { signal } from "../ui.js";

const FPS = 2;
const LONGEST_SIDE_PX = 960;
const JPEG_QUALITY = 0.85;
// Answers come a few seconds late. A picture with none after this many more will not get one.
const MOST_PICTURES = 60 * FPS;
const MOST_EVENTS = 100;
const LOST = "The connection to the server was lost.";

export function snapshot(video) {
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(video.videoWidth, video.videoHeight));
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").drawImage(video, 0, 0, width, height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}

// An action's object may get its box while the event goes on, so that is no part of what identifies it.
const identityOf = ({ subject, predicate, object_label, start_s }) =>
  JSON.stringify([subject, predicate, object_label, start_s]);

export class Feed {
  /** The latest frame that was answered, with the `picture` that it is about. */
  frame = signal(null);
  /** Newest first. Those that go on have `isUnderWay`. */
  events = signal([]);
  skippedCount = signal(0);
  failure = signal(null);
  #pictures = new Map();
  #socket;
  #timer;
  #isEnding = false;

  constructor(video, settings) {
    const address = new URL("v1/watch", document.baseURI);
    Object.assign(address, { protocol: address.protocol.replace("http", "ws"), hash: "" });
    this.#socket = Object.assign(new WebSocket(address), {
      onopen: () => this.#socket.send(JSON.stringify({ ...settings, fps: FPS, api_key: apiKey.peek() })),
      onmessage: ({ data }) => this.#receive(JSON.parse(data), video),
      onclose: () => {
        clearInterval(this.#timer);
        if (!this.#isEnding) this.failure.value ??= LOST;
        this.events.value = this.events.peek().map((event) => ({ ...event, isUnderWay: false }));
      },
    });
  }

  /** The server still answers the pictures that it has, and ends the events. */
  end() {
    this.#isEnding = true;
    clearInterval(this.#timer);
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#socket.onopen = () => this.#socket.close();
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ type: "end" }));
  }

  #receive(message, video) {
    if (message.type === "error") this.failure.value = errorOf(message.error).message;
    else if (message.type === "ready") this.#timer ??= this.#isEnding ? null : this.#startSending(video);
    else if (message.type === "frame") this.#show(message);
    else {
      const event = { ...message, isUnderWay: message.type === "event_started" };
      const events = this.events.peek();
      const index = events.findIndex((other) => other.isUnderWay && identityOf(other) === identityOf(event));
      this.events.value =
        event.isUnderWay || index < 0 ? [event, ...events].slice(0, MOST_EVENTS) : events.with(index, event);
    }
  }

  #startSending(video) {
    const startMs = performance.now();
    const send = async () => {
      // On a slow connection, pictures would only grow old in its queue.
      if (this.#socket.bufferedAmount > 0) return;
      const tick = Math.round(((performance.now() - startMs) / 1000) * FPS);
      const picture = await snapshot(video);
      if (this.#isEnding || this.#socket.readyState !== WebSocket.OPEN || this.#pictures.has(tick)) return;
      const time = new DataView(new ArrayBuffer(8));
      time.setFloat64(0, tick / FPS);
      this.#socket.send(new Blob([time, picture]));
      this.#pictures.set(tick, picture);
      this.#forgetBefore(tick - MOST_PICTURES);
    };
    send();
    return setInterval(send, 1000 / FPS);
  }

  #show(frame) {
    const tick = Math.round(frame.time_s * FPS);
    this.skippedCount.value += frame.skipped;
    if (this.#pictures.has(tick)) this.frame.value = { ...frame, picture: this.#pictures.get(tick) };
    this.#forgetBefore(tick);
  }

  #forgetBefore(firstTick) {
    for (const tick of this.#pictures.keys()) if (tick < firstTick) this.#pictures.delete(tick);
  }
}
