// The gateway's HTTP API. Addresses are relative, so that the page also works under a proxy's prefix.
import { queryText } from "./format.js";
import { signal } from "./ui.js";

const KEY_ITEM = "vidsg.key";
const UNREACHABLE = { title: "No connection", detail: "The server cannot be reached. Try again in a moment." };
const RETRY_MS = 2000;

export const apiKey = signal(localStorage.getItem(KEY_ITEM));
export const isReachable = signal(true);
/** Why the server does not accept the key, or the lack of one. */
export const refusal = signal(null);
/** Counts the changes that any tab has made, so that what is shown can be read again. */
export const changeCount = signal(0);

export function storeKey(key) {
  if (key) localStorage.setItem(KEY_ITEM, key);
  else localStorage.removeItem(KEY_ITEM);
  [apiKey.value, refusal.value] = [key, null];
}
addEventListener("storage", () => {
  if (localStorage.getItem(KEY_ITEM) !== apiKey.peek()) storeKey(localStorage.getItem(KEY_ITEM));
});

const otherTabs = new BroadcastChannel("vidsg");
otherTabs.onmessage = () => changeCount.value++;
function announceChange() {
  changeCount.value++;
  otherTabs.postMessage("changed");
}

export function errorOf(problem, status) {
  const reasons = problem?.errors?.map(({ detail }) => detail).join(" ");
  const message = reasons || problem?.detail || `The server answered ${status}. Try again in a moment.`;
  return Object.assign(new Error(message), { title: problem?.title, status });
}

const authorization = (key) => (key ? { Authorization: `Bearer ${key}` } : {});

/** With `key`, that key is tried in place of the stored one. */
export async function send(route, { query = {}, json, headers, key, ...options } = {}) {
  headers = { ...authorization(key ?? apiKey.peek()), ...(json && { "Content-Type": "application/json" }), ...headers };
  const request = { ...options, headers, body: json && JSON.stringify(json) };
  const response = await fetch(`v1/${route}${queryText(query)}`, request).catch((error) => {
    if (error.name === "AbortError") throw error;
    isReachable.value = false;
    throw errorOf(UNREACHABLE);
  });
  const problem = response.ok ? null : await response.json().catch(() => null);
  // A proxy answers for a server that is down, but not with a problem document.
  isReachable.value = response.status < 502 || problem !== null;
  if (options.method) announceChange();
  if (response.ok) return response;
  const error = errorOf(problem, response.status);
  if (error.status === 401 && !key) refusal.value = error.message;
  throw error;
}

export const get = async (route, query, signal) => (await send(route, { query, signal })).json();
export const post = async (route, json) => (await send(route, { method: "POST", json })).json();
export const remove = (route) => send(route, { method: "DELETE" });

export async function getAll(route, signal) {
  const items = [];
  let cursor;
  do {
    const page = await get(route, { cursor }, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

const uploads = new Set();
addEventListener("beforeunload", (event) => uploads.size > 0 && event.preventDefault());

/** Starts a job from a form. `fetch` cannot report how far an upload is. */
export function submit(route, fields, onUpload) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null && value !== "") body.append(name, value);
  }
  const request = new XMLHttpRequest();
  request.open("POST", `v1/${route}`);
  request.responseType = "json";
  for (const header of Object.entries({ ...authorization(apiKey.peek()), Prefer: "respond-async" })) {
    request.setRequestHeader(...header);
  }
  request.upload.onprogress = (event) => onUpload?.(event.loaded / event.total);
  uploads.add(request);
  return new Promise((resolve, reject) => {
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(errorOf(request.response, request.status));
    request.onerror = () => reject(errorOf(UNREACHABLE));
    request.send(body);
  }).finally(() => {
    uploads.delete(request);
    announceChange();
  });
}

/** The job once it has succeeded. A server that is restarting is waited for. */
export async function finish(job, signal, onChange) {
  while (!job.ended_at) {
    onChange?.(job);
    try {
      job = await (await send(`jobs/${job.id}`, { signal, headers: { Prefer: "wait=1" } })).json();
    } catch (error) {
      if (signal?.aborted || error.status < 500) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  announceChange();
  if (job.state !== "succeeded") throw errorOf(job.error ?? { title: "Cancelled", detail: "It was cancelled." });
  return job;
}

/** A file that a worker may first have to make. `follow(job)` waits for that. */
export async function rendered(route, follow, { headers, ...options }) {
  const response = await send(route, { ...options, headers: { ...headers, Prefer: "respond-async" } });
  if (response.status !== 202) return response;
  await follow(await response.json(), options.signal);
  return send(route, { ...options, headers });
}

/** For `src`, which cannot carry a key: with one, the file is fetched first. */
export async function mediaUrl(route, signal) {
  if (!apiKey.peek()) return `v1/${route}`;
  const url = URL.createObjectURL(await (await send(route, { signal })).blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

/** Saves a reply as a file, under the name that the server gives it, if any. */
export async function save(response, name) {
  const given = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: given ? decodeURIComponent(given) : name }).click();
  URL.revokeObjectURL(href);
}
