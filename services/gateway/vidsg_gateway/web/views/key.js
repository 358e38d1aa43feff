import { get, storeKey, storedKey } from "../api.js";
import { button, card, field, form, go, h, link, muted, reload, row } from "../dom.js";

/** At its own address, or in place of a view that the server refused. */
export function keyView({ refusal }) {
  async function save({ key }) {
    const earlier = storedKey();
    storeKey(key.trim());
    await get("datasets", { limit: 1 }).catch((error) => {
      storeKey(earlier);
      throw error;
    });
    go(refusal ? location.hash : link(""));
  }
  function forget() {
    storeKey(null);
    reload();
  }
  const content = [
    h("h1", {}, refusal ? "This server needs an API key" : "API key"),
    muted(
      "Whoever runs the server makes one with ",
      h("code", {}, "vidsg keys create"),
      ". It is kept in this browser.",
    ),
    refusal && storedKey() && h("p", { class: "failure" }, refusal),
    field("Key", h("input", { type: "password", name: "key", required: true, autofocus: true, pattern: "[ -~]+" })),
    row(h("button", { class: "primary" }, "Use this key"), storedKey() && button("Forget the stored key", forget)),
  ];
  return h("div", { class: "narrow" }, card(null, form({ class: "stack" }, save, content)));
}
