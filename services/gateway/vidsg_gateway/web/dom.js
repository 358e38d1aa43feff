// Building the page. Strings only ever become text nodes, so users' text cannot become markup.
const SVG_TAGS = ["svg", "g", "path", "rect", "circle", "line", "polyline", "text", "tspan"];

export function h(tag, attributes, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const link = (section, id, query = {}) =>
  `#/${section}${id ? `/${encodeURIComponent(id)}` : ""}${queryText(query)}`;

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function go(hash) {
  if (location.hash === hash) reload();
  else location.hash = hash;
}

export function clock(timeS) {
  const tenths = Math.round(timeS * 10);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const seconds = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}

export const span = ({ start_s, end_s }) => `${clock(start_s)} – ${clock(end_s)}`;
export const percent = (share) => `${100 * share}%`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const muted = (...text) => h("p", { class: "muted" }, text);
export const row = (...children) => h("div", { class: "row" }, children);
export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const notice = (title, text, action) => h("div", { class: "notice" }, h("h2", {}, title), muted(text), action);
export const triplet = (subject, predicate, object) =>
  h("span", {}, `${subject} `, h("b", { class: "predicate" }, predicate), ` ${object}`);

export function heading(title, note, ...actions) {
  return h("div", { class: "heading" }, h("div", {}, h("h1", {}, title), note && muted(note)), row(actions));
}

/** `choices` are values, or [value, label] pairs. */
export function select(attributes, choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function table(headers, rows) {
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, cell)),
    );
  const body = h(
    "tbody",
    {},
    rows.map((cells) => line("td", cells)),
  );
  return h("div", { class: "scrolls" }, h("table", {}, headers && h("thead", {}, line("th", headers)), body));
}

/** Runs `work` unless it is running already. The element keeps the focus, which disabling it would lose. */
async function once(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

export function button(text, work, attributes = {}) {
  return h("button", { type: "button", onclick: (event) => once(event.currentTarget, work), ...attributes }, text);
}

/** A failure is shown in the form, which keeps what was typed. */
export function form(attributes, submit, ...children) {
  const failure = h("p", { class: "failure", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    const data = new FormData(event.target);
    once(event.target, () => submit(Object.fromEntries(data), data)).catch((error) => {
      if (error.name !== "AbortError") fill(failure, error.message);
    });
  };
  return h("form", { ...attributes, onsubmit }, children, failure);
}

export function ask(title, action, submit, ...children) {
  const close = () => dialog.close();
  const buttons = row(h("button", { class: "primary" }, action), button("Cancel", close));
  const content = form(
    { class: "stack" },
    (values) => submit(values).then(close),
    h("h2", {}, title),
    children,
    buttons,
  );
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
}
