import { backoffChecks } from "../backoff.js";
import {
  aFunction,
  aName,
  anything,
  atLeast,
  type Check,
  expecting,
  fields,
  listOf,
  oneOf,
  withMethods,
} from "../check.js";
import { KINDS } from "../classify/kinds.js";
import { checkTags } from "../log/labels.js";
import { checkMaxAttempts, checkTimeout, perKind } from "../settings.js";
import type { AnyOptions } from "./types.js";
import { isSchema } from "./validate.js";

const kinds = listOf(oneOf(KINDS));
const aTarget = expecting("a string or an object", (value) =>
  ["string", "object", "function"].includes(typeof value),
);
const aSignal = withMethods("addEventListener");
const modelNames = listOf(aName);
const someModels = expecting("at least one model", (models) => (models as string[]).length);

export const runChecks: Record<keyof AnyOptions, Check> = {
  name: aName,
  tags: checkTags,
  tokens: atLeast(0),
  onWait: aFunction,
  input: anything,
  validate: expecting(
    "a function or a Standard Schema",
    (value) => typeof value === "function" || isSchema(value),
  ),
  adapt: fields({ ...perKind(aFunction), any: aFunction }),
  models: (value, path) => {
    modelNames(value, path);
    someModels(value, path);
  },
  fallbacks: listOf(
    fields({ call: aFunction, name: aName, maxAttempts: checkMaxAttempts, target: aTarget }, "call"),
  ),
  fallbackOn: kinds,
  reject: kinds,
  cache: fields({ store: withMethods("get", "set"), key: anything, ttlMs: atLeast(1) }, "store"),
  degrade: aFunction,
  signal: (value, path) => value === null || aSignal(value, path),
  target: aTarget,
  maxAttempts: checkMaxAttempts,
  backoff: fields(backoffChecks),
  timeout: checkTimeout,
  hedgeAfterMs: atLeast(0),
  failoverAfterMs: atLeast(0),
};

export const checkRunOptions: Check = fields(runChecks);
export const checkStreamOptions: Check = fields({
  ...runChecks,
  validate: expecting("left out, since chunks are delivered as they come", () => false),
});

const YEAR_MS = 365 * 86_400_000;

/** A duration in its place would be a time in 1970, and every request would be over before it began. */
export function checkDeadline(deadline: number, now: number): void {
  expecting("a time, such as Date.now() + 30_000", () => deadline > now - YEAR_MS)(deadline, "deadline");
}
