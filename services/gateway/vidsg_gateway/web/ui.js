// Preact and its helpers. Values in an `html` template only ever become text, so users' text cannot become markup.
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { render } from "./vendor/preact.js";
export { useEffect, useErrorBoundary, useId, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.js";
export { effect, signal } from "./vendor/signals.js";
export const html = htm.bind(h);
