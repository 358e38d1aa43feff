// Uploads a video, follows its job, and prints its events.
import { openAsBlob } from "node:fs";
import { basename } from "node:path";
import createClient from "openapi-fetch";
import type { components, paths } from "./vidsg.js";

type Schemas = components["schemas"];

const { VIDSG_URL = "http://localhost:8000", VIDSG_API_KEY } = process.env;
const client = createClient<paths>({
  baseUrl: VIDSG_URL,
  headers: VIDSG_API_KEY ? { Authorization: `Bearer ${VIDSG_API_KEY}` } : {},
});

function unwrap<Data>({ data, error }: { data?: Data; error?: Schemas["Problem"] }): Data {
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

function asForm(body: object): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(body)) form.append(name, value);
  return form;
}

const video = new File([await openAsBlob(process.argv[2])], basename(process.argv[2]));
const request = { params: { header: { prefer: "respond-async" } }, body: { video }, bodySerializer: asForm };
let job = unwrap(await client.POST("/v1/predict", request)) as Schemas["Job"];

const path = { job_id: job.id };
while (!job.ended_at) {
  job = unwrap(await client.GET("/v1/jobs/{job_id}", { params: { path, header: { prefer: "wait=30" } } }));
}

const graph = unwrap(await client.GET("/v1/jobs/{job_id}/result", { params: { path } })) as Schemas["SceneGraph"];
for (const { start_s, end_s, subject_label, predicate, object_label } of graph.events) {
  console.log(`${start_s}-${end_s} s: ${subject_label} ${predicate} ${object_label}`);
}
