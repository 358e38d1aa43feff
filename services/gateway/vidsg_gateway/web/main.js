// The frame around every view. A view is a component that gets the address's `id` and `query`.
import { apiKey, isReachable, refusal } from "./api.js";
import { Notice } from "./parts/basics.js";
import { Dialogs, dialog } from "./parts/dialog.js";
import { failure } from "./parts/forms.js";
import { route } from "./router.js";
import { html, render, useErrorBoundary, useLayoutEffect, useRef } from "./ui.js";
import { DatasetView } from "./views/dataset.js";
import { DatasetsView } from "./views/datasets.js";
import { HomeView } from "./views/home.js";
import { JobView, JobsView } from "./views/jobs.js";
import { KeyView } from "./views/key.js";
import { LabelsView } from "./views/labels.js";
import { LiveView } from "./views/live.js";
import { ModelView } from "./views/model.js";
import { ModelsView } from "./views/models.js";
import { SearchView } from "./views/search.js";
import { TrainView } from "./views/train.js";
import { VideoView } from "./views/video.js";

const VIEWS = new Map([
  ["", HomeView],
  ["live", LiveView],
  ["search", SearchView],
  ["datasets", DatasetsView],
  ["datasets/ID", DatasetView],
  ["videos/ID", VideoView],
  ["labels/ID", LabelsView],
  ["models", ModelsView],
  ["models/ID", ModelView],
  ["train", TrainView],
  ["jobs", JobsView],
  ["jobs/ID", JobView],
  ["key", KeyView],
]);
const SECTIONS = {
  "": "Predict",
  live: "Live",
  search: "Search",
  datasets: "Data sets",
  models: "Models",
  jobs: "Jobs",
};

const WayBack = (reason) =>
  html`<${Notice} level="h1" ...${reason}><a class="button" href="#/">Back to the start</a><//>`;
const NoSuchView = () => html`<${WayBack} title="There is no such page" />`;

const Decoded = ({ View, id, query }) => html`<${View} id=${id && decodeURIComponent(id)} query=${query} />`;

function Main(props) {
  const [error] = useErrorBoundary((error) => reportError(error));
  const main = useRef(null);
  useLayoutEffect(() => {
    dialog.value = failure.value = null;
    if (!main.current.contains(document.activeElement)) main.current.focus({ preventScroll: true });
  }, []);
  const content = error
    ? html`<${WayBack} title="This page cannot be shown" text=${error.message} />`
    : html`<${Decoded} ...${props} />`;
  return html`<main ref=${main} class="stack" tabindex="-1">${content}</main>`;
}

function App() {
  const { section, id, query, visit } = route.value;
  const View = refusal.value ? KeyView : (VIEWS.get(id ? `${section}/ID` : section) ?? NoSuchView);
  // Under another key nothing of the view may stay, least of all a video that is playing.
  const identity = [visit, apiKey.value, Boolean(refusal.value)].join();
  return html`
    <header>
      <a class="brand" href="#/"><img src="icon.svg" alt="" width="26" height="26" />vidsg</a>
      <nav aria-label="Sections">
        ${Object.entries(SECTIONS).map(
          ([name, title]) => html`<a href="#/${name}" aria-current=${name === section ? "page" : null}>${title}</a>`,
        )}
      </nav>
      <a class="key" href="#/key">API key</a>
    </header>
    ${
      !isReachable.value &&
      html`<p class="offline" role="alert">The server cannot be reached, so this may be out of date. Trying again…</p>`
    }
    <${Main} key=${identity} View=${View} id=${id} query=${query} />
    <${Dialogs} />
    ${
      failure.value &&
      html`<div class="toast" role="alert">
        <span>${failure.value}</span><button class="quiet" onClick=${() => (failure.value = null)}>Dismiss</button>
      </div>`
    }
  `;
}

// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
// The second half of a double click would press whichever button the first half has brought under the pointer.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button:not(.icon)")) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", ignoreSecondClick, true);
render(html`<${App} />`, document.body.appendChild(document.createElement("div")));
