// Node's `fetch` gives up after 300 s without headers or data, whatever the caller's own limits are.
import type { TimeoutOptions } from "../../settings.js";
import type { Loose } from "../../shape.js";

const NODE_LIMIT_MS = 300_000;
/** Where undici, which is Node's `fetch`, keeps the dispatcher that sends its requests. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** The option for `fetch` that raises those limits to the longest that is set. Other hosts ignore it. */
export function patienceOption({ attemptMs, firstChunkMs, idleMs }: TimeoutOptions): object {
  const set = [attemptMs, firstChunkMs, idleMs].filter((ms) => ms !== undefined);
  if (!set.length || !globalThis.process?.versions?.undici) return {};
  const longestMs = Math.ceil(Math.max(NODE_LIMIT_MS, ...set));
  const limit = longestMs < Infinity ? longestMs : 0;
  const usual = (): Loose => (globalThis as Loose)[GLOBAL_DISPATCHER];
  const dispatcher = {
    dispatch: (options: object, handler: unknown): unknown =>
      usual().dispatch({ ...options, headersTimeout: limit, bodyTimeout: limit }, handler),
    get isMockActive(): unknown {
      return usual().isMockActive;
    },
  };
  return { dispatcher };
}
