// Links with a picture.
import { useMediaUrl } from "../data.js";
import { html, useState } from "../ui.js";

function Thumbnail({ videoId, timeS }) {
  const { data: url } = useMediaUrl(`videos/${videoId}/frame?time_s=${timeS}&size_px=480`);
  const [isBroken, setBroken] = useState(false);
  return url && !isBroken && html`<img alt="" loading="lazy" src=${url} onError=${() => setBroken(true)} />`;
}

export const Tile = ({ href, videoId, timeS = 0, badge, children }) =>
  html`<a class="tile" href=${href}>
    ${
      videoId &&
      html`<div class="thumbnail">
        <${Thumbnail} videoId=${videoId} timeS=${timeS} />${badge && html`<span>${badge}</span>`}
      </div>`
    }
    <div>${children}</div>
  </a>`;
