import { apiKey, refusal, send, storeKey } from "../api.js";
import { Card, useTitle } from "../parts/basics.js";
import { Button, Field, Form, focus } from "../parts/forms.js";
import { go, link, route } from "../router.js";
import { html } from "../ui.js";

async function save({ key }) {
  await send("datasets", { key, query: { limit: 1 } });
  storeKey(key);
  if (route.peek().section === "key") go(link(""));
}

/** At its own address, or in place of a view that the server refused. */
export function KeyView() {
  useTitle("API key");
  return html`<div class="narrow">
    <${Card}>
      <${Form} onSubmit=${save}>
        <h1>${refusal.value ? "This server needs an API key" : "API key"}</h1>
        <p class="muted">
          Whoever runs the server makes one with <code>vidsg keys create</code>. It is kept in this browser.
        </p>
        ${refusal.value && apiKey.value && html`<p class="failure">${refusal.value}</p>`}
        <${Field} label="Key"><input ref=${focus} type="password" name="key" required pattern="[ -~]+" /><//>
        <div class="row">
          <button class="primary">Use this key</button>
          ${apiKey.value && html`<${Button} onClick=${() => storeKey(null)}>Forget the stored key<//>`}
        </div>
      <//>
    <//>
  </div>`;
}
