import { post } from "../api.js";
import { useAll } from "../data.js";
import { counted } from "../format.js";
import { Card, Heading, Notice, pending } from "../parts/basics.js";
import { Check, Field, Form, Select, focus, objection } from "../parts/forms.js";
import { go, link } from "../router.js";
import { LabelFields, labelOptionsIn } from "../teaching/labelling.js";
import { html, useState } from "../ui.js";

const TASKS = [
  ["graph", "Predict scene graphs"],
  ["locate", "Locate sentences"],
];

/** The address may name a `dataset` to train on, and a model to train `again`, whose choices are then offered. */
export function TrainView({ query }) {
  const [datasets, models] = [useAll("datasets"), useAll("models")];
  const empty = html`<${Notice} title="No data sets yet" text="Training needs videos with captions.">
    <a class="button" href=${link("datasets")}>Add some</a>
  <//>`;
  return html`<div class="narrow stack">
    <${Heading}
      title="Train a model"
      note="It learns from your captions and corrections, and is then tested against its base."
    />
    ${
      pending(datasets, models) ??
      (datasets.data.length
        ? html`<${Card}><${Training} datasets=${datasets.data} models=${models.data} query=${query} /><//>`
        : empty)
    }
  </div>`;
}

function freeName(wanted, models) {
  const stem = wanted.replace(/ \d+$/, "");
  let name = wanted;
  for (let number = 2; models.some((model) => model.name === name); number++) name = `${stem} ${number}`;
  return name;
}

function Training({ datasets, models, query }) {
  const earlier = models.find(({ name }) => name === query.again)?.card?.settings;
  const chosen = [query.dataset, ...(earlier?.datasets ?? []), datasets.length === 1 && datasets[0].name].filter(
    Boolean,
  );
  const [name, setName] = useState(freeName(earlier?.name ?? chosen[0] ?? "", models));
  const isTaken = models.some((model) => model.card && model.name === name.trim());
  const bases = models.filter(({ task, card }) => task === "graph" && card).map(({ name }) => name);

  async function start(values, { data }) {
    const { name, task, base, replace } = values;
    const request = { name, task, datasets: data.getAll("datasets"), base: base || null, replace: Boolean(replace) };
    if (!request.datasets.length) throw objection("Choose at least one data set.");
    if (isTaken && !replace)
      throw objection(`There is a model named “${name}”. Choose another name, or tick “Replace”.`);
    go(link("jobs", (await post("trainings", { ...request, ...labelOptionsIn(values) })).id));
  }
  const choice = ({ name, video_count }) =>
    html`<${Check}
      key=${name}
      name="datasets"
      value=${name}
      defaultChecked=${chosen.includes(name)}
      label=${name}
      note=${counted(video_count, "video")}
    />`;
  return html`<${Form} onSubmit=${start}>
    <${Field} label="Name">
      <input
        ref=${focus}
        name="name"
        required
        maxlength="100"
        placeholder="kitchen"
        value=${name}
        onInput=${({ target }) => setName(target.value)}
      />
    <//>
    ${
      isTaken &&
      html`<${Check} name="replace" label="Replace the model “${name.trim()}”" note="once this one is trained" />`
    }
    <fieldset>
      <legend>Data sets</legend>
      ${datasets.map(choice)}
    </fieldset>
    <div class="row">
      <${Select} label="Task" name="task" choices=${TASKS} initial=${earlier?.task} />
      ${
        bases.length > 0 &&
        html`<${Select}
          label="Base"
          name="base"
          choices=${[["", "The built-in model"], ...bases]}
          initial=${earlier?.base}
        />`
      }
    </div>
    <${LabelFields} vocabulary=${earlier?.vocabulary} />
    <div class="row"><button class="primary">Start training</button></div>
  <//>`;
}
