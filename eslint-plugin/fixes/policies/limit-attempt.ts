import type { Analysis } from "../../analysis/index.js";
import { type Run, settingOf } from "../../analysis/misuse/runs.js";
import type { StarvedFallback } from "../../analysis/misuse/starved-fallback.js";
import { soleConstant } from "../../analysis/values/options.js";
import { setOptions } from "../call-options.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";

/** Gives each tier an equal share of the run's time. It is set on the run, since other runs may share the policy. */
export function limitAttempt(
  analysis: Analysis,
  run: Run,
  { totalMs, option, tiers }: StarvedFallback,
): Offer {
  const setting = (name: string): unknown => soleConstant(settingOf(analysis.project, run, name));
  // With either of these, a run does not leave a tier after one timeout.
  if (setting("failoverAfterMs") === Infinity || setting("breaker") === false)
    throw new Unsafe("the first tier is retried before any fallback, and its retries need time as well");
  const draft = new Draft(analysis, run.node);
  const shareMs = Math.ceil(totalMs / tiers);
  draft.edits.push(...setOptions(draft, run.node, 1, [[`timeout.${option}`, String(shareMs)]]));
  draft.check(`a healthy answer ${option === "firstChunkMs" ? "begins" : "comes"} within that time`);
  return draft.offer(`Give up on an attempt after ${shareMs} ms`);
}
