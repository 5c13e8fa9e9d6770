// Node's `fetch` gives up after 300 s without headers or data, whatever the caller's own limits are.
import type { TimeoutOptions } from "../../settings.js";
import type { Loose } from "../../shape.js";
import type { RequestTraits } from "./request.js";

const NODE_LIMIT_MS = 300_000;
/** Where undici, which is Node's `fetch`, keeps the dispatcher that sends its requests. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** The option for `fetch` that lifts each of those limits where one of the policy's is set. Other hosts ignore it. */
export function patienceOption(
  { attemptMs, firstChunkMs, idleMs }: TimeoutOptions,
  { asksForStream }: RequestTraits,
): object {
  const limitMs = (asksForStream ? firstChunkMs : undefined) ?? attemptMs;
  // A stream's attempt ends at its first content, so a short limit on that says nothing about the rest.
  const coversBody = idleMs ?? (limitMs && (!asksForStream || limitMs > NODE_LIMIT_MS));
  if (!(limitMs ?? idleMs) || !globalThis.process?.versions?.undici) return {};
  const lifted = { ...(limitMs && { headersTimeout: 0 }), ...(coversBody && { bodyTimeout: 0 }) };
  const usual = (): Loose => (globalThis as Loose)[GLOBAL_DISPATCHER];
  const dispatcher = {
    dispatch: (options: object, handler: unknown): unknown =>
      usual().dispatch({ ...options, ...lifted }, handler),
    get isMockActive(): unknown {
      return usual().isMockActive;
    },
  };
  return { dispatcher };
}
