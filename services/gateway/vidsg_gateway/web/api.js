// The gateway's HTTP API. Addresses are relative, so that the page also works under a proxy's prefix.
import { h, queryText } from "./dom.js";

const KEY_ITEM = "vidsg.key";
const UNREACHABLE = { title: "No connection", detail: "The server cannot be reached." };

export const storedKey = () => localStorage.getItem(KEY_ITEM);
export const storeKey = (key) => (key ? localStorage.setItem(KEY_ITEM, key) : localStorage.removeItem(KEY_ITEM));
const authorization = () => (storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {});

export function errorOf(problem, status) {
  return Object.assign(new Error(problem?.detail ?? `The server answered ${status}.`), {
    title: problem?.title,
    status,
  });
}

async function send(route, { query = {}, json, headers, ...options } = {}) {
  headers = { ...authorization(), ...(json && { "Content-Type": "application/json" }), ...headers };
  const request = { ...options, headers, body: json && JSON.stringify(json) };
  const response = await fetch(`v1/${route}${queryText(query)}`, request).catch((error) => {
    throw error.name === "AbortError" ? error : errorOf(UNREACHABLE);
  });
  if (!response.ok) throw errorOf(await response.json().catch(() => null), response.status);
  return response;
}

export const get = async (route, query) => (await send(route, { query })).json();
export const post = async (route, json) => (await send(route, { method: "POST", json })).json();
export const put = (route, json) => send(route, { method: "PUT", json });
export const remove = (route) => send(route, { method: "DELETE" });

export async function getAll(route) {
  const items = [];
  let cursor;
  do {
    const page = await get(route, { cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

export const namesFor = (task, models) => models.filter((model) => model.task === task).map(({ name }) => name);

/** Starts a job from a form. `fetch` cannot report how far an upload is. */
export function submit(route, fields, onUpload) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null && value !== "") body.append(name, value);
  }
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `v1/${route}`);
    request.responseType = "json";
    for (const header of Object.entries({ ...authorization(), Prefer: "respond-async" }))
      request.setRequestHeader(...header);
    request.upload.onprogress = (event) => onUpload?.(event.loaded / event.total);
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(errorOf(request.response, request.status));
    request.onerror = () => reject(errorOf(UNREACHABLE));
    request.send(body);
  });
}

/** The job once it has ended. A server that is restarting is waited for. */
export async function follow(job, signal, onChange) {
  while (!job.ended_at) {
    onChange?.(job);
    try {
      job = await (await send(`jobs/${job.id}`, { signal, headers: { Prefer: "wait=1" } })).json();
    } catch (error) {
      if (signal.aborted || error.status < 500) throw error;
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
  return job;
}

export async function finish(job, signal, onChange) {
  job = await follow(job, signal, onChange);
  if (job.state !== "succeeded") throw errorOf(job.error ?? { title: "Cancelled", detail: "The job was cancelled." });
  return job;
}

/** For `src`, which cannot carry a key: with one, the file is fetched first. */
export async function mediaUrl(route, signal) {
  if (!storedKey()) return `v1/${route}`;
  const url = URL.createObjectURL(await (await send(route, { signal })).blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

export async function download(route, query) {
  const response = await send(route, { query });
  const name = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1] ?? "result.json";
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
}
