// The address holds each view's state (filters, time, pages shown), so a reload, a link or Back keeps it.
import { queryText } from "./format.js";
import { signal } from "./ui.js";

// Browsers refuse an address that changes more often.
const WRITE_EVERY_MS = 350;

let visitCount = 0;
let writeTimer = null;
let restoring = new AbortController();

/** `visit` changes when the person goes somewhere, but not when a view changes its own query. */
export const route = signal(readRoute());

function readRoute() {
  const { pathname, searchParams } = new URL(`route:/${location.hash.slice(2).replace(/^\/+/, "")}`);
  const [, section, id] = pathname.split("/");
  return { section, id, query: Object.fromEntries(searchParams), visit: visitCount++ };
}

export const link = (section, id, query = {}) =>
  `#/${section}${id ? `/${encodeURIComponent(id)}` : ""}${queryText(query)}`;

function writeRoute(method = "replaceState") {
  const { section, id, query } = route.peek();
  const place = { scrollY, focusedLink: document.activeElement?.getAttribute("href") };
  history[method](place, "", `#/${section}${id ? `/${id}` : ""}${queryText(query)}`);
}

function writeRouteSoon() {
  if (writeTimer) return void (writeTimer.isOwed = true);
  writeRoute();
  const end = () => {
    const { isOwed } = writeTimer;
    writeTimer = null;
    if (isOwed) writeRouteSoon();
  };
  writeTimer = { id: setTimeout(end, WRITE_EVERY_MS) };
}

/** Changes the view's query. With `isStep`, Back undoes it. */
export function setQuery(changes, { isStep = false } = {}) {
  if (isStep) writeRoute();
  const query = Object.entries({ ...route.peek().query, ...changes }).filter(([, value]) => value || value === 0);
  route.value = { ...route.peek(), query: Object.fromEntries(query.map(([name, value]) => [name, String(value)])) };
  if (isStep) writeRoute("pushState");
  else writeRouteSoon();
}

export function go(hash) {
  writeRoute();
  location.hash = hash;
}

/** A view fills in as its data arrives, so this goes on until the place is there, or the person moves. */
function restore({ scrollY: top = 0, focusedLink }) {
  restoring.abort();
  const { signal } = (restoring = new AbortController());
  const attempt = () => {
    const target = focusedLink && document.querySelector(`main a[href="${CSS.escape(focusedLink)}"]`);
    scrollTo(0, top);
    if (target) target.focus({ preventScroll: true });
    if (Math.abs(scrollY - top) < 2 && (target || !focusedLink)) restoring.abort();
  };
  const observer = new MutationObserver(attempt);
  observer.observe(document.body, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => restoring.abort(), { signal });
}

history.scrollRestoration = "manual";
restore(history.state ?? {});
addEventListener("popstate", () => {
  clearTimeout(writeTimer?.id);
  writeTimer = null;
  restore(history.state ?? {});
  route.value = readRoute();
});
addEventListener("click", ({ target }) => target.closest?.("a[href^='#']") && writeRoute(), true);
addEventListener("scrollend", () => restoring.signal.aborted && writeRouteSoon());
