// Hooks that keep what a view shows in step with the server.
import { changeCount, get, getAll, isReachable, mediaUrl } from "./api.js";
import { route, setQuery } from "./router.js";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./ui.js";

export const BUSY_EVERY_S = 1;
export const IDLE_EVERY_S = 10;
const OFFLINE_EVERY_S = 2;
const PAGE_SIZE = 24;

/** Aborts when the component goes. */
export function useLifetime() {
  const controller = useMemo(() => new AbortController(), []);
  useLayoutEffect(() => () => controller.abort(), []);
  return controller.signal;
}

/**
 * `{ data, error, reload }` of `load(signal)`. What it gave for another `key` is never returned.
 *
 * It is loaded again when `version` changes and, unless `everyS` is null, after any change made in any tab and every
 * `everyS(data)` seconds. While the server cannot be reached, the last data stays.
 */
export function useData(key, load, { everyS = () => IDLE_EVERY_S, version } = {}) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  const identity = JSON.stringify([key]);
  useEffect(() => {
    const controller = new AbortController();
    let timer;
    async function refresh() {
      let waitS;
      try {
        const data = await load(controller.signal);
        if (controller.signal.aborted) return;
        setState({ identity, data });
        waitS = everyS?.(data);
      } catch (error) {
        if (controller.signal.aborted) return;
        const isPassing = !isReachable.peek() || error.status >= 500;
        setState((last) => (isPassing && last.identity === identity && last.data ? last : { identity, error }));
        if (!isReachable.peek() || (isPassing && everyS)) waitS = OFFLINE_EVERY_S;
      }
      if (waitS) timer = setTimeout(refreshIfSeen, waitS * 1000);
    }
    function refreshIfSeen() {
      if (!document.hidden) refresh();
      else document.addEventListener("visibilitychange", refresh, { once: true, signal: controller.signal });
    }
    refresh();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [identity, JSON.stringify(version), attempt, everyS && changeCount.value]);
  return { ...(state.identity === identity && state), reload: () => setAttempt(attempt + 1) };
}

export const useGet = (address, query, options) =>
  useData([address, query], (signal) => get(address, query, signal), options);
export const useAll = (address) => useData(address, (signal) => getAll(address, signal));

/** As many pages of a list as the address's `pages` asks for. `more` shows another, and is null after the last. */
export function usePages(address, query, { field = "items", counter = "pages", ...options } = {}) {
  const pageCount = Number(route.value.query[counter]) || 1;
  const kept = useRef(new Map());
  async function load(signal) {
    const pages = [];
    do {
      const asked = { limit: PAGE_SIZE, ...query, cursor: pages.at(-1)?.next_cursor };
      const name = JSON.stringify([asked, options.version]);
      pages.push(kept.current.get(name) ?? (await get(address, asked, signal)));
      if (options.everyS === null) kept.current.set(name, pages.at(-1));
    } while (pages.length < pageCount && pages.at(-1).next_cursor);
    return { ...pages[0], pages, items: pages.flatMap((page) => page[field]), next_cursor: pages.at(-1).next_cursor };
  }
  const result = useData([address, query], load, { ...options, version: [pageCount, options.version] });
  return { ...result, more: result.data?.next_cursor ? () => setQuery({ [counter]: pageCount + 1 }) : null };
}

export const useMediaUrl = (address) => useData(address, (signal) => mediaUrl(address, signal), { everyS: null });

export const namesFor = (task, models) => models.filter((model) => model.task === task).map(({ name }) => name);

/** For `everyS`, of a list of jobs. */
export const whileBusy = ({ items }) => (items.some(({ ended_at }) => !ended_at) ? BUSY_EVERY_S : IDLE_EVERY_S);
