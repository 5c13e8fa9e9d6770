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

/** What the schema finds wrong, if anything. A text passes if it fits as it is, or as the JSON that it holds. */
export async function issuesIn(
  value: unknown,
  { "~standard": schema }: StandardSchema,
): Promise<readonly SchemaIssue[] | undefined> {
  const { issues } = await schema.validate(value);
  if (!issues || typeof value !== "string") return issues;
  const json = parseJson(value);
  if (json !== undefined) return (await schema.validate(json)).issues;
  return [...issues, { message: "The text is not valid JSON." }];
}
