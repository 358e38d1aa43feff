// Routes. A view is `async ({ id, query, signal }) => nodes`; `signal` aborts when the person leaves it.
import { h, notice } from "./dom.js";
import { datasetView, datasetsView } from "./views/datasets.js";
import { homeView } from "./views/home.js";
import { jobView, jobsView } from "./views/jobs.js";
import { keyView } from "./views/key.js";
import { labelsView } from "./views/labels.js";
import { modelView, modelsView } from "./views/models.js";
import { searchView } from "./views/search.js";
import { trainView } from "./views/train.js";
import { videoView } from "./views/video.js";

const VIEWS = {
  "": homeView,
  search: searchView,
  datasets: datasetsView,
  "datasets/ID": datasetView,
  "videos/ID": videoView,
  "labels/ID": labelsView,
  models: modelsView,
  "models/ID": modelView,
  train: trainView,
  jobs: jobsView,
  "jobs/ID": jobView,
  key: keyView,
};
const main = document.querySelector("main");
let visit;

async function show() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [path, search] = location.hash.slice(2).split("?");
  const [section, id] = path.split("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  main.ariaBusy = "true";
  let nodes;
  try {
    const view = VIEWS[id ? `${section}/ID` : section];
    if (!view) throw new Error("There is no such page.");
    const query = Object.fromEntries(new URLSearchParams(search));
    nodes = await view({ id: id && decodeURIComponent(id), query, signal });
  } catch (error) {
    const home = h("a", { class: "button", href: "#/" }, "Back to the start");
    nodes =
      error.status === 401
        ? keyView({ refusal: error.message })
        : notice(error.title ?? "That failed", error.message, home);
  }
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "stack" }, nodes));
  main.ariaBusy = null;
  document.title = [main.querySelector("h1")?.textContent, "vidsg"].filter(Boolean).join(" · ");
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

const toast = document.querySelector("#toast");
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError") return event.preventDefault();
  if (event.reason.status === 401) return show();
  const dismiss = h("button", { class: "quiet", onclick: () => toast.replaceChildren() }, "Dismiss");
  toast.replaceChildren(h("span", {}, event.reason.message), dismiss);
});
// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
addEventListener("hashchange", () => {
  toast.replaceChildren();
  show();
});
show();
