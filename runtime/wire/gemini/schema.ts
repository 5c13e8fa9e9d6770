import type { Loose } from "../../shape.js";

/** Gemini's own, with no equal in JSON Schema. */
const DROPPED = ["nullable", "propertyOrdering", "example"];
/** The API writes these whole numbers as strings. */
const COUNT = /^(min|max)(Items|Length|Properties)$/;

/** The API takes each name in either style. */
export function inCamelCase(object: Loose | undefined): Loose {
  const camel = (name: string): string => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(object ?? {}).map(([name, value]) => [camel(name), value]));
}

/** A schema in Gemini's dialect of OpenAPI, as JSON Schema. */
export function jsonSchemaOf(given: Loose): Loose {
  const { type, properties, items, anyOf, format, ...rest } = inCamelCase(given);
  const schema: Loose = {};
  if (type && type !== "TYPE_UNSPECIFIED") schema.type = type.toLowerCase();
  for (const [name, value] of Object.entries(rest))
    if (!DROPPED.includes(name)) schema[name] = COUNT.test(name) ? Number(value) : value;
  if (format && format !== "enum") schema.format = format;
  if (/^(integer|number)$/.test(schema.type)) schema.enum &&= schema.enum.map(Number);
  if (items) schema.items = jsonSchemaOf(items);
  if (anyOf) schema.anyOf = anyOf.map(jsonSchemaOf);
  if (properties) {
    const entries = Object.entries<Loose>(properties).map(([name, value]) => [name, jsonSchemaOf(value)]);
    schema.properties = Object.fromEntries(entries);
  }
  return rest.nullable ? { anyOf: [schema, { type: "null" }] } : schema;
}
