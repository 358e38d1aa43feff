// The options that labelling and training share.
import { post } from "../api.js";
import { ask } from "../parts/dialog.js";
import { Check, Select } from "../parts/forms.js";
import { html } from "../ui.js";

const VOCABULARIES = [["", "The captions' own words"], "general", "action-genome"];

export const LabelFields = ({ vocabulary }) => html`
  <${Select} label="Vocabulary" name="vocabulary" choices=${VOCABULARIES} initial=${vocabulary} />
  <${Check} name="describe" label="Have a model describe videos that have no captions" note="slow without a GPU" />
`;

export const labelOptionsIn = ({ vocabulary, describe }) => ({
  vocabulary: vocabulary || null,
  describe: describe ? {} : null,
});

/** `videos` is the request's `datasets` or `video_ids`. */
export function askToLabel(videos, onStarted) {
  const start = async (values) => void onStarted?.(await post("labelings", { ...videos, ...labelOptionsIn(values) }));
  ask({ title: "Make labels from the captions", action: "Start", onSubmit: start }, html`<${LabelFields} />`);
}
