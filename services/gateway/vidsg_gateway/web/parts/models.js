// Choosing the model that a view works with. The choice is the address's `model`.
import { namesFor, useAll } from "../data.js";
import { route, setQuery } from "../router.js";
import { html } from "../ui.js";
import { Select } from "./forms.js";

/** The chosen `model`, all `names`, and the `field`, which is left out while there is nothing to choose. */
export function useModelChoice() {
  const { data: models } = useAll("models");
  const asked = route.value.query.model ?? "default";
  const names = models ? namesFor("graph", models) : [asked];
  const model = names.includes(asked) ? asked : "default";
  const onChoose = (model) => setQuery({ model });
  const field =
    names.length > 1 && html`<${Select} label="Model" choices=${names} value=${model} onChoose=${onChoose} />`;
  return { model, names, field };
}
