import { closest, descendants, isFunction, memoize, type Node } from "../ast.js";
import { optionsOf } from "../calls/http.js";
import type { LlmCall } from "../calls/llm-call.js";
import type { Project } from "../project.js";
import { optionOf, soleConstant } from "../values/options.js";
import { externalsIn } from "../values/value.js";
import { llmCallsReached } from "../work/reached.js";
import { functionWritten } from "./context.js";
import { listOf, type Run, settingOf } from "./runs.js";

const DEFAULT_ATTEMPT_MS = 600_000;
/** Node's `fetch` gives up on a silent server after this long, whatever the SDK would wait. */
const FETCH_TIMEOUT_MS = 300_000;
/** The shortest default timeout of any SDK, which stands in where a table has none. */
const SHORTEST_SDK_TIMEOUT_MS = 60_000;
const ENDS_WAITING = /timeout|deadline|^race$|^AbortController$/i;

/** A run whose first attempt may take all of its time. */
export interface StarvedFallback {
  totalMs: number;
  /** The option that limits one attempt, and its value. */
  option: "attemptMs" | "firstChunkMs";
  attemptMs: number;
  tiers: number;
}

const mentionsTimeout = memoize((code: Node): boolean =>
  descendants(code).some((node) => node.type === "Identifier" && ENDS_WAITING.test(node.name)),
);

/** Whether a timeout of the call, of its client or of the code round it may end a hang before `totalMs`. */
function mayEndSooner(project: Project, call: LlmCall, totalMs: number): boolean {
  const { sdk, node, origins } = call;
  if (Math.min(sdk.defaultTimeoutMs ?? SHORTEST_SDK_TIMEOUT_MS, FETCH_TIMEOUT_MS) < totalMs) return true;
  const isClientSeen = origins.length > 0 || sdk.hasNoClient || sdk.http?.globalName;
  if (!isClientSeen || mentionsTimeout(closest(node, isFunction) ?? node)) return true;
  const path = sdk.options?.timeout ?? "timeout";
  // A client takes the option without the `config` that a request puts round it.
  const hasTimeout = (options: Node | undefined): boolean =>
    [path, path.replace(/^config\./, "")].some((name) => optionOf(project, options, name).length);
  const models = sdk.takesModelObject ? externalsIn(optionOf(project, node.arguments[0], "model")) : [];
  const makers = [...origins, ...models.flatMap(({ calls }) => calls)];
  return (
    hasTimeout(optionsOf(call)) ||
    makers.some((maker) => mentionsTimeout(maker) || hasTimeout(maker.arguments[0]))
  );
}

function leavesOnTimeout(project: Project, run: Run): boolean {
  if (!optionOf(project, run.options, "fallbackOn").length) return true;
  const kinds = listOf(project, run, "fallbackOn") ?? [];
  return kinds.some((kind) => kind.type === "Literal" && kind.value === "timeout");
}

export function starvedFallbackOf(project: Project, run: Run): StarvedFallback | undefined {
  // An option that cannot be worked out is NaN, which fails every comparison.
  const number = (path: string, byDefault: number): number => {
    const values = settingOf(project, run, path);
    return values.length ? Number(soleConstant(values)) : byDefault;
  };
  const totalMs = number("timeout.totalMs", Infinity);
  if (!Number.isFinite(totalMs)) return undefined;

  const models = listOf(project, run, "models")?.length || 1;
  const tiers = models + (listOf(project, run, "fallbacks")?.length ?? 0);
  const option = run.method === "stream" ? "firstChunkMs" : "attemptMs";
  const attemptMs = number(`timeout.${option}`, number("timeout.attemptMs", DEFAULT_ATTEMPT_MS));
  const isStarved = tiers > 1 && attemptMs >= totalMs && number("hedgeAfterMs", Infinity) >= totalMs;
  const callback = functionWritten(run.callback);
  if (!isStarved || !callback || mentionsTimeout(callback) || !leavesOnTimeout(project, run))
    return undefined;

  const calls = llmCallsReached(project, callback);
  const canHang = calls.length > 0 && !calls.some((call) => mayEndSooner(project, call, totalMs));
  return canHang ? { totalMs, option, attemptMs, tiers } : undefined;
}
