// Lanes of spans on the video's clock. A click seeks.
import { clock, fill, h, muted, percent, span } from "../dom.js";

export function timeline(player, empty) {
  const element = h("div", { class: "timeline" });
  const durationS = player.durationS || 1;
  player.onTime((timeS) => element.style.setProperty("--now", percent(timeS / durationS)));

  const bar = (lane, part) =>
    h("button", {
      class: "bar",
      title: span(part),
      "aria-label": `${lane.title.textContent}, ${span(part)}`,
      style: {
        left: percent(part.start_s / durationS),
        width: percent(player.video.is_still ? 1 : (part.end_s - part.start_s) / durationS),
        "--colour": lane.colour,
      },
      onclick: (event) => {
        event.stopPropagation();
        player.seek(part.start_s);
      },
    });
  const seekToClick = (event) => player.seek((event.offsetX / event.currentTarget.clientWidth) * durationS);
  const ruler = h(
    "div",
    { class: "ruler" },
    [0, 0.25, 0.5, 0.75, 1].map((share) => h("span", {}, clock(share * durationS))),
  );

  /** A lane is { title: node, colour, spans: [{ start_s, end_s }] }. */
  const show = (lanes) => {
    const rows = lanes.map((lane) => [
      h("div", { class: "lane" }, lane.title),
      h(
        "div",
        { class: "track", onclick: seekToClick },
        lane.spans.map((part) => bar(lane, part)),
      ),
    ]);
    fill(element, lanes.length ? [!player.video.is_still && ruler, rows] : muted(empty));
  };
  return { element, show };
}
