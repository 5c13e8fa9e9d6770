import { type Advice, type Run, type Span, summarise, worstFirst } from "../../report/index.js";
import type { Call } from "../calls/call-index.js";
import type { CallLabel, CallRow } from "./protocol.js";

const TREND_PARTS = 24;

export function runsByCall(runs: readonly Run[], callOf: (run: Run) => Call): Map<Call, Run[]> {
  const groups = new Map<Call, Run[]>();
  for (const run of runs) {
    const call = callOf(run);
    if (!groups.has(call)) groups.set(call, []);
    groups.get(call)!.push(run);
  }
  return groups;
}

/** One row for each call, the worst first. All trends cover the same span, so that they can be compared. */
export function callRows(
  groups: Map<Call, Run[]>,
  span: Span,
  advice: Advice[],
  labelOf: (call: Call) => CallLabel,
): CallRow[] {
  return [...groups]
    .map(([call, runs]) => ({
      call: labelOf(call),
      summary: summarise(runs, span, TREND_PARTS),
      advice: advice.filter(({ calls }) => calls.includes(call.adviceId)),
    }))
    .sort((a, b) => worstFirst(a.summary, b.summary));
}
