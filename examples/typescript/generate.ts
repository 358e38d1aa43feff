// Writes vidsg.d.ts, the types of every route, from a running server's OpenAPI document.
import { writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const types = await openapiTS(new URL(`${process.env.VIDSG_URL ?? "http://localhost:8000"}/openapi.json`), {
  defaultNonNullable: false, // a field that has a default may be left out
  transform: (schema) => (schema.format === "binary" ? ts.factory.createTypeReferenceNode("Blob") : undefined),
});
await writeFile("vidsg.d.ts", astToString(types));
