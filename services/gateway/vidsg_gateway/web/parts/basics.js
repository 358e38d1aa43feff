// The pieces that views are laid out with.
import { firstName } from "../format.js";
import { html, useEffect } from "../ui.js";

export function useTitle(title) {
  useEffect(() => void (document.title = title ? `${title} · vidsg` : "vidsg"), [title]);
}

export function Heading({ title, note, children }) {
  useTitle(title);
  return html`<div class="heading">
    <div>
      <h1>${title}</h1>
      ${note && html`<p class="muted">${note}</p>`}
    </div>
    <div class="row">${children}</div>
  </div>`;
}

export const Card = ({ title, children }) =>
  html`<section class="card">${title && html`<h2>${title}</h2>`}${children}</section>`;

/** In place of content. Its children are the ways on. */
export const Notice = ({ title, text, level = "h2", children }) =>
  html`<div class="notice">
    <${level}>${title}<//>${text && html`<p class="muted">${text}</p>`}
    <div class="row">${children}</div>
  </div>`;

/** Above content that it is about. */
export const Note = ({ text, kind = "", children }) =>
  html`<div class="note ${kind}">
    <p>${text}</p>
    <div class="row">${children}</div>
  </div>`;

/** A line of a list, with its buttons. */
export const Item = ({ text, children }) =>
  html`<div class="item">
    <div>${text}</div>
    ${children}
  </div>`;

export const Triplet = ({ words: [subject, predicate, object] }) =>
  html`<span
    >${subject && `${firstName(subject)} `}<b class="predicate">${firstName(predicate)}</b>${
      object && ` ${firstName(object)}`
    }</span
  >`;

export const Table = ({ label, headers, rows }) =>
  html`<div class="scrolls" tabindex="0" role="group" aria-label=${label}>
    <table>
      ${
        headers &&
        html`<thead>
          <tr>
            ${headers.map((header) => html`<th>${header}</th>`)}
          </tr>
        </thead>`
      }
      <tbody>
        ${rows.map(
          (cells) =>
            html`<tr>
              ${cells.map((cell) => html`<td>${cell}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;

export const More = ({ list }) => list.more && html`<button type="button" onClick=${list.more}>Show more</button>`;

/** What stands in for the results of `useData` until all have arrived; then null. */
export function pending(...results) {
  const failed = results.find(({ error }) => error);
  if (!failed) return results.every(({ data }) => data) ? null : html`<p class="muted loading">Loading…</p>`;
  const { title = "That failed", message, status } = failed.error;
  const wayOn =
    status === 404
      ? html`<a class="button" href="#/">Back to the start</a>`
      : html`<button type="button" onClick=${failed.reload}>Try again</button>`;
  return html`<${Notice} title=${title} text=${message}>${wayOn}<//>`;
}
