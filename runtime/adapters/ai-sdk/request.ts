// What one request says in `providerOptions: { recourse }`.
import { aName, anything, expecting, fields } from "../../check.js";
import { checkTags } from "../../log/labels.js";
import type { Tags } from "../../log/records.js";
import { isObject, type Loose } from "../../shape.js";

export interface RequestSettings {
  name?: string;
  tags?: Tags;
  target?: string;
  cacheKey?: unknown;
  /** Milliseconds since the epoch. */
  deadline?: number;
}

function timeOf(deadline: unknown): number {
  return typeof deadline === "number" ? deadline : new Date(deadline as string).getTime();
}

const checkSettings = fields({
  name: aName,
  tags: checkTags,
  target: aName,
  cacheKey: anything,
  deadline: expecting("a time, such as Date.now() + 30_000", (deadline) => !Number.isNaN(timeOf(deadline))),
});

/** Takes our settings out of a request. A gateway would pass them on, and a cache key may name a customer. */
export function splitRequest(params: Loose): { settings: RequestSettings; params: Loose } {
  const { recourse, ...providerOptions } = params.providerOptions ?? {};
  if (recourse == null) return { settings: {}, params };
  // JSON has no `undefined`.
  const given = isObject(recourse)
    ? Object.fromEntries(Object.entries(recourse).filter(([, value]) => value !== null))
    : recourse;
  checkSettings(given, "providerOptions.recourse");
  const deadline = given.deadline === undefined ? undefined : timeOf(given.deadline);
  return { settings: { ...given, deadline }, params: { ...params, providerOptions } };
}
