import { get } from "../api.js";
import { useAll } from "../data.js";
import { counted } from "../format.js";
import { Heading, Notice, pending } from "../parts/basics.js";
import { ask } from "../parts/dialog.js";
import { Button, Field } from "../parts/forms.js";
import { Tile } from "../parts/tiles.js";
import { go, link } from "../router.js";
import { html } from "../ui.js";

function create() {
  async function open({ name }) {
    // The server's own rule for names, so that none is accepted here and refused with the first file.
    await get("videos", { dataset: name || " ", limit: 1 });
    go(link("datasets", name));
  }
  const field = html`<${Field} label="Name" name="name" required maxlength="100" placeholder="kitchen" />`;
  ask({ title: "New data set", action: "Continue", onSubmit: open }, field);
}

export function DatasetsView() {
  const datasets = useAll("datasets");
  const tile = ({ name, video_count }) =>
    html`<${Tile} key=${name} href=${link("datasets", name)}
      ><b>${name}</b><small>${counted(video_count, "video")}</small><//
    >`;
  return html`
    <${Heading} title="Data sets" note="Videos that are kept, to search and to train on.">
      <${Button} class="primary" onClick=${create}>New data set<//>
    <//>
    ${
      pending(datasets) ??
      (datasets.data.length
        ? html`<div class="tiles">${datasets.data.map(tile)}</div>`
        : html`<${Notice} title="No data sets yet" text="Make one, then drop in videos with their captions." />`)
    }
  `;
}
