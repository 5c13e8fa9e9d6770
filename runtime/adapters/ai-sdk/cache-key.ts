// A stored answer is found by this key, so its text must stay the same from release to release.
import { isObject, type Loose } from "../../shape.js";
import type { Model } from "./types.js";

/** The parts of a request that have no bearing on its answer. */
const TRANSPORT = ["abortSignal", "headers", "includeRawChunks"];

/** A value as JSON can hold it, with a digest in place of a file's bytes. */
async function describe(value: unknown): Promise<unknown> {
  if (ArrayBuffer.isView(value))
    return [...new Uint8Array(await crypto.subtle.digest("SHA-256", value as Uint8Array<ArrayBuffer>))];
  if (!isObject(value) || typeof value.toJSON === "function") return value;
  if (Array.isArray(value)) return Promise.all(value.map(describe));
  const described: [string, unknown][] = [];
  for (const [name, field] of Object.entries(value)) {
    // An earlier answer in the conversation has our mark if a fallback or the cache gave it.
    const kept = name === "providerOptions" ? withoutMark(field) : field;
    described.push([name, await describe(kept)]);
  }
  return Object.fromEntries(described);
}

function withoutMark(providerOptions: Loose | undefined): Loose | undefined {
  const others = Object.entries(providerOptions ?? {}).filter(([name]) => name !== "recourse");
  return others.length ? Object.fromEntries(others) : undefined;
}

/** As from `header ?? ""`. A missing tenant must never become a shared one. */
function lacksPart(key: unknown): boolean {
  if (Array.isArray(key)) return !key.length || key.some(lacksPart);
  return isObject(key) ? Object.values(key).some(lacksPart) : key == null || key === "";
}

/** Everything that decides the answer: the user's key, the model, the prompt, the tools and the settings. */
export async function cacheKeyOf(
  cacheKey: unknown,
  { provider, modelId }: Model,
  params: Loose,
): Promise<unknown> {
  if (cacheKey === false || lacksPart(cacheKey)) return undefined;
  const parts = [cacheKey].flat();
  const names = Object.keys(params).filter((name) => !TRANSPORT.includes(name));
  const request = Object.fromEntries(names.sort().map((name) => [name, params[name]]));
  return [...parts, provider, modelId, JSON.stringify(await describe(request))];
}
