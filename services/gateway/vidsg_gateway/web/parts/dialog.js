// One dialog at a time, over the view. It outlasts the row that opened it, and goes with the view.
import { html, signal, useLayoutEffect, useRef } from "../ui.js";
import { Button, Form } from "./forms.js";

export const dialog = signal(null);

/** Opens a form. It closes once `onSubmit` has succeeded; closing it sooner aborts `onSubmit`'s signal. */
export function ask({ title, action, onSubmit, isDestructive = false }, content) {
  dialog.value = { title, action, onSubmit, isDestructive, content };
}

function Dialog({ asked }) {
  const { title, action, onSubmit, isDestructive, content } = asked;
  const element = useRef(null);
  useLayoutEffect(() => element.current.showModal(), []);
  const close = () => element.current?.close();
  const onClose = () => dialog.peek() === asked && (dialog.value = null);
  return html`<dialog ref=${element} aria-label=${title} onClose=${onClose}>
    <${Form} onSubmit=${(...given) => onSubmit(...given).then(close)}>
      <h2>${title}</h2>
      ${content}
      <div class="row">
        <button class="primary ${isDestructive ? "destructive" : ""}">${action}</button>
        <button type="button" autofocus=${isDestructive} onClick=${close}>Cancel</button>
      </div>
    <//>
  </dialog>`;
}

export const Dialogs = () => dialog.value && html`<${Dialog} key=${dialog.value} asked=${dialog.value} />`;

export function DeleteButton({ action = "Delete", name, consequence, onDelete, ...attributes }) {
  const question = { title: `${action} ${name}?`, action, onSubmit: onDelete, isDestructive: true };
  const confirm = () => ask(question, html`<p class="muted">${consequence}</p>`);
  return html`<${Button} class="danger" onClick=${confirm} ...${attributes}>${action}<//>`;
}
