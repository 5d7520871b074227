// print_answers CONTRACT SEEDS | node judge_answers.mjs CONTRACT SDKS
// Holds each answer against its schema with ajv, and prints a summary as JSON.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import readline from "node:readline";

const [contract, sdks] = process.argv.slice(2);
const require = createRequire(path.resolve(sdks, "package.json"));
const document = JSON.parse(fs.readFileSync(contract, "utf8"));
const isModern = /^3\.[1-9]/.test(document.openapi ?? "");
const Ajv = require(isModern ? "ajv/dist/2020" : "ajv").default;
const ajv = new Ajv({
  strict: false, logger: false, validateSchema: false, inlineRefs: false, unicodeRegExp: isModern,
  code: { optimize: false },
});
require("ajv-formats")(ajv);

const lookUp = (reference) => reference.split("/").slice(1).reduce(
  (at, key) => at?.[decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")], document);
const resolve = (value) => (value?.$ref ? resolve(lookUp(value.$ref)) : value);

const ids = new Map();
function idOf(schema) {
  if (!ids.has(schema)) {
    ids.set(schema, `urn:schema:${ids.size}`);
    ajv.addSchema(plain(schema), ids.get(schema));
  }
  return ids.get(schema);
}

// OpenAPI's schema as the JSON Schema that it means for a response.
function plain(schema) {
  if (Array.isArray(schema)) return schema.map(plain);
  if (typeof schema !== "object" || schema === null) return schema;
  if (schema.$ref && !isModern) return { $ref: idOf(lookUp(schema.$ref)) };
  const { nullable, discriminator, example, examples, id, $id, $schema, xml, ...out } = schema;
  for (const key in out) if (key.startsWith("x-")) delete out[key];
  if (out.$ref) out.$ref = idOf(lookUp(out.$ref));
  for (const key of ["items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames",
    "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"])
    if (key in out) out[key] = plain(out[key]);
  for (const key of ["properties", "patternProperties", "dependentSchemas"])
    if (out[key]) out[key] = Object.fromEntries(Object.entries(out[key]).map(([name, s]) => [name, plain(s)]));
  for (const [open, bound] of [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]])
    if (typeof out[open] === "boolean") out[open] = out[open] ? out[bound] : undefined;
  out.required = Array.isArray(out.required)
    ? out.required.filter((name) => !resolve(schema.properties?.[name])?.writeOnly) : undefined;
  if (out.type === "file") delete out.type;
  if (isModern || !(nullable || schema["x-nullable"])) return out;
  return out.type ? { ...out, nullable: true } : { anyOf: [{ type: "null" }, out] };
}

function schemaFor({ method, path: template, status, type }) {
  const { responses } = resolve(document.paths[template])[method.toLowerCase()];
  const response = resolve(responses[status] ?? responses[`${String(status)[0]}XX`] ?? responses.default);
  const content = response?.content;
  return content ? (content[type] ?? content["*/*"])?.schema : response?.schema;
}

const summary = { valid: 0, withoutSchema: 0, largest: 0, none: [], invalid: [], unjudged: [] };
for await (const line of readline.createInterface({ input: process.stdin })) {
  const answer = JSON.parse(line);
  const name = `${answer.kind} ${answer.method} ${answer.path}`;
  if (!answer.status) {
    summary.none.push(name);
    continue;
  }
  if (answer.kind === "generated") summary.largest = Math.max(summary.largest, answer.body.length);
  const schema = answer.type.includes("json") && schemaFor(answer);
  if (!schema) {
    summary.withoutSchema++;
    continue;
  }
  let validate;
  try {
    validate = ajv.getSchema(idOf(isModern ? schema : resolve(schema)));
  } catch (error) {
    summary.unjudged.push(`${name}: ${error.message}`);
    continue;
  }
  if (!validate(JSON.parse(answer.body)))
    summary.invalid.push(`${name} ${answer.status}: ${ajv.errorsText(validate.errors).slice(0, 300)}`);
  else if (answer.kind === "error" && !answer.body.includes("items[0].sku"))
    summary.invalid.push(`${name} ${answer.status}: does not name the field`);
  else summary.valid++;
}
console.log(JSON.stringify(summary));
