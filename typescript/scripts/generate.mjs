// Write src/generated from the OpenAPI document of a real server. With --check, fail if it would change.

import { readFile, writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";
import { startServer } from "../test/server.mjs";

const HEADER = "// Generated from the server's OpenAPI document by `.ci/typescript generate`. Do not edit.\n\n";
const SCHEMAS = "#/components/schemas/";
const TIME_ARGUMENT = "date-time-argument";

async function fetchDocument() {
  const server = await startServer({ STET_EMBEDDER: "none" });
  try {
    const response = await fetch(`${server.url}/openapi.json`, { headers: { Authorization: `Bearer ${server.token}` } });
    if (!response.ok) throw new Error(`/openapi.json answered ${response.status}.`);
    return await response.json();
  } finally {
    await server.stop();
  }
}

/** Return what a node refers to, or the node itself if it is no reference. */
function resolve(document, node) {
  if (!node?.$ref) return node;
  const [, ...path] = node.$ref.split("/");
  return path.reduce((parent, name) => parent[name], document);
}

/** Return a deep copy of a schema, with `change` applied to each object in it. */
function mapSchema(schema, change) {
  return JSON.parse(JSON.stringify(schema), (_, value) => (value?.constructor === Object ? change(value) : value));
}

/** Return a schema as an argument, adding those that it refers to under names that end in "Input". */
function asArgument(document, schema, named) {
  return mapSchema(schema, (node) => {
    if (node.format === "date-time") return { ...node, format: TIME_ARGUMENT };
    if (typeof node.$ref !== "string") return node;
    const name = `${node.$ref.slice(SCHEMAS.length)}Input`;
    if (!(name in named)) {
      named[name] = {}; // a schema may refer to itself
      named[name] = asArgument(document, resolve(document, node), named);
    }
    return { ...node, $ref: SCHEMAS + name };
  });
}

/** Return a schema as a reply, which has all of its fields, also those with a default. */
function asReply(schema) {
  return mapSchema(schema, (node) =>
    node.type === "object" && node.properties ? { ...node, required: Object.keys(node.properties) } : node,
  );
}

/** Return what the client must know of a route, or undefined if it does not answer in JSON. */
function readOperation(document, path, method, operation) {
  const reply = resolve(document, operation.responses["200"]).content["application/json"]?.schema;
  if (!reply) return undefined;
  const { operationId: id, description = "", tags: [tag] = [] } = operation;
  const group = id.startsWith(`${tag}_`) ? tag : undefined;
  const name = id.slice(group ? group.length + 1 : 0).replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const body = resolve(document, operation.requestBody)?.content["application/json"].schema;
  const fields = resolve(document, reply).properties ?? {};
  const isWrapped = Object.keys(fields).join() === "result";
  const takesKey = (operation.parameters ?? []).some((item) => resolve(document, item).name === "Idempotency-Key");
  return {
    id,
    description,
    body,
    needsBody: Boolean(resolve(document, body)?.required?.length),
    result: isWrapped ? fields.result : reply,
    route: { group, name, method: method.toUpperCase(), path, takesKey, isWrapped },
  };
}

async function schemaFile(document, operations) {
  const schemas = asReply(document.components.schemas);
  for (const { id, body, result } of operations) {
    if (body) schemas[`${id}.arguments`] = asArgument(document, body, schemas);
    schemas[`${id}.result`] = asReply(result);
  }
  const time = ts.factory.createUnionTypeNode([
    ts.factory.createKeywordTypeNode(ts.SyntaxKind.StringKeyword),
    ts.factory.createTypeReferenceNode("Date"),
  ]);
  const tree = await openapiTS(
    { openapi: document.openapi, info: document.info, components: { schemas } },
    { defaultNonNullable: false, transform: (schema) => (schema.format === TIME_ARGUMENT ? time : undefined) },
  );
  return HEADER + astToString(tree).replaceAll(TIME_ARGUMENT, "date-time");
}

/** Return the lines that declare an operation as a method. */
function methodLines({ id, description, body, needsBody, route }) {
  const comment = description.replaceAll("*/", "* /").split("\n");
  const parameters = body ? `args${needsBody ? "" : "?"}: Schemas["${id}.arguments"], ` : "";
  return [
    "/**",
    ...comment.map((line) => ` * ${line}`.trimEnd()),
    " */",
    `${route.name}(${parameters}options?: CallOptions): Promise<Schemas["${id}.result"]>;`,
  ];
}

function operationsFile(operations) {
  const indented = (lines) => lines.map((line) => `  ${line}`);
  const methodsOf = (group) => operations.filter(({ route }) => route.group === group).flatMap(methodLines);
  const groups = [...new Set(operations.map(({ route }) => route.group))].filter(Boolean);
  const members = groups.flatMap((group) => [`readonly ${group}: {`, ...indented(methodsOf(group)), "};"]);
  const lines = [
    'import type { CallOptions, Route, Schemas } from "../types.js";',
    "",
    "export interface Operations {",
    ...indented([...methodsOf(undefined), ...members]),
    "}",
    "",
    "export const ROUTES: readonly Route[] = [",
    ...indented(operations.map(({ route }) => `${JSON.stringify(route)},`)),
    "];",
  ];
  return `${HEADER}${lines.join("\n")}\n`;
}

const document = await fetchDocument();
const operations = Object.entries(document.paths)
  .flatMap(([path, methods]) => Object.entries(methods).map((entry) => readOperation(document, path, ...entry)))
  .filter(Boolean);
const files = { "schema.ts": await schemaFile(document, operations), "operations.ts": operationsFile(operations) };

for (const [name, text] of Object.entries(files)) {
  const file = new URL(`../src/generated/${name}`, import.meta.url);
  if (!process.argv.includes("--check")) {
    await writeFile(file, text);
  } else if ((await readFile(file, "utf8")).replaceAll("\r\n", "\n") !== text) {
    console.error(`typescript/src/generated/${name} is out of date. Run \`.ci/typescript generate\`.`);
    process.exitCode = 1;
  }
}
