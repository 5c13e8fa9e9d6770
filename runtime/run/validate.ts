import { parseJson } from "../shape.js";

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

interface SchemaResult {
  readonly issues?: readonly SchemaIssue[];
}

/** A schema of zod, valibot, ArkType or any other library that follows Standard Schema. */
export interface StandardSchema {
  readonly "~standard": { readonly validate: (value: unknown) => SchemaResult | PromiseLike<SchemaResult> };
}

/** Returning `false`, or throwing, rejects the answer. */
export type Validator<T> = ((value: T) => unknown) | StandardSchema;

export function isSchema(validator: unknown): validator is StandardSchema {
  return typeof (validator as Partial<StandardSchema> | undefined)?.["~standard"]?.validate === "function";
}

function pointsInside(issues: readonly SchemaIssue[]): boolean {
  return issues.some(({ path }) => path?.length);
}

function labelled(label: string, issues: readonly SchemaIssue[]): SchemaIssue[] {
  return Array.from(issues, ({ message }) => ({ message: `${label}: ${message}` }));
}

/** What the schema finds wrong, if anything. A text passes if it fits as it is, or as the JSON that it holds. */
export async function issuesIn(
  value: unknown,
  { "~standard": schema }: StandardSchema,
): Promise<readonly SchemaIssue[] | undefined> {
  const { issues } = await schema.validate(value);
  // A schema that found a fault inside a text has parsed it itself.
  if (!issues || typeof value !== "string" || pointsInside(issues)) return issues;
  const json = parseJson(value);
  // The caller would get the text with its quotes.
  if (typeof json === "string") return issues;
  if (json === undefined)
    return /[{[]/.test(value) ? [...issues, { message: "The text is not valid JSON." }] : issues;

  const { issues: asJson } = await schema.validate(json);
  if (!asJson || pointsInside(asJson)) return asJson;
  // Nothing tells which of the two the schema is meant for.
  return [...labelled("As a text", issues), ...labelled("As JSON", asJson)];
}
