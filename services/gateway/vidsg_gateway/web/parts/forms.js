// Controls. Work that they start runs once at a time, and a failure is shown, never dropped.
import { useLifetime } from "../data.js";
import { html, signal, useRef, useState } from "../ui.js";

/** The last failure of something that has no form to show it in. */
export const failure = signal(null);

/** Busy controls stay enabled, since disabling one would take the focus from it. */
function useWork(onFailure) {
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  async function run(work) {
    if (isRunning.current) return;
    setBusy((isRunning.current = true));
    onFailure(null);
    try {
      await work();
    } catch (error) {
      // Only the server's failures have a title. Any other is a fault in the page, and belongs in the console.
      if (!("title" in error) && error.name !== "AbortError") reportError(error);
      if (error.name !== "AbortError") onFailure(error.message);
    } finally {
      setBusy((isRunning.current = false));
    }
  }
  return [isBusy || null, run];
}

/** A reason not to go on with a form. */
export const objection = (message) => Object.assign(new Error(message), { title: "Invalid input" });

export function Button({ onClick, children, ...attributes }) {
  const [isBusy, run] = useWork((message) => (failure.value = message));
  return html`<button type="button" aria-busy=${isBusy} onClick=${() => run(onClick)} ...${attributes}>
    ${children}
  </button>`;
}

/** `onSubmit(values, { data, signal })`; `signal` aborts if the form goes. A failure keeps what was typed. */
export function Form({ onSubmit, children, resets = false, ...attributes }) {
  const [message, setMessage] = useState(null);
  const [isBusy, run] = useWork(setMessage);
  const signal = useLifetime();
  function submit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    const data = new FormData(form, event.submitter);
    const values = [...data].map(([name, value]) => [name, value.trim?.() ?? value]);
    run(async () => {
      await onSubmit(Object.fromEntries(values), { data, signal });
      if (resets) form.reset();
    });
  }
  return html`<form class="stack" aria-busy=${isBusy} onSubmit=${submit} ...${attributes}>
    ${children}${message && html`<p class="failure" role="alert">${message}</p>`}
  </form>`;
}

export const Field = ({ label, children, ...attributes }) =>
  html`<label class="field"><span>${label}</span>${children ?? html`<input ...${attributes} />`}</label>`;

export const SecondsField = (attributes) => html`<${Field} type="number" min="0" step="any" ...${attributes} />`;

export const Check = ({ label, note, ...attributes }) =>
  html`<label class="check"
    ><input type="checkbox" ...${attributes} />${label}${note && html`<small>${note}</small>`}</label
  >`;

/** `choices` are values, or [value, label] pairs. Give `value` and `onChoose`, or, in a form, `name` and `initial`. */
export function Select({ label, choices, initial, onChoose, ...attributes }) {
  const options = choices
    .map((choice) => (Array.isArray(choice) ? choice : [choice, choice]))
    .map(
      ([value, text]) =>
        html`<option key=${value} value=${value} defaultSelected=${value === initial}>${text}</option>`,
    );
  const onChange = ({ target }) => onChoose?.(target.value);
  return html`<${Field} label=${label}
    ><select onChange=${onChange} ...${attributes}>
      ${options}
    </select><//
  >`;
}

/** For `ref`. The `autofocus` attribute works only once for each page load. */
export const focus = (element) => void element?.focus({ preventScroll: true });
