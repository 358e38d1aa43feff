// The browser's camera.
import { objection } from "../parts/forms.js";

const REASONS = {
  NotAllowedError: "The browser does not let this page use the camera. Allow it beside the address bar, and try again.",
  NotFoundError: "No camera was found. Connect one, and try again.",
  NotReadableError: "The camera cannot be read. Close any other program that uses it, and try again.",
};

/** A playing video element. `closeCamera` turns it off. */
export async function openCamera() {
  if (!navigator.mediaDevices) throw objection("Browsers offer the camera only to pages on https, or on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }).catch((error) => {
    throw objection(REASONS[error.name] ?? `The camera cannot be used: ${error.message}`);
  });
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  return video;
}

export function closeCamera(video) {
  for (const track of video.srcObject.getTracks()) track.stop();
}
