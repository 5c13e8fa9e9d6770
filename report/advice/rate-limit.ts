import { entryOf } from "../figures/counts.js";
import type { Run } from "../runs/run.js";
import { partOf } from "../runs/words.js";
import { type Advice, MIN_RUNS } from "./advice.js";
import { Pace } from "./pace.js";

const MAX_LANES = 100;
const MAX_CALLS_NAMED = 20;
const MIN_REFUSED = 20;
const MIN_REFUSED_SHARE = 0.02;
/** A log of a few minutes shows no limit, so it takes more to suspect one. */
const MIN_REFUSED_SHARE_UNMEASURED = 0.1;

const QUEUE_NOTE =
  "Calls then queue, so a server needs `timeout.waitMs` too, and several processes need shared `health`.";

/** One tier of one target under one policy, which is what a `rateLimit` holds for. */
interface Lane {
  policy: string;
  name: string;
  pace: Pace;
  /** Those that were refused. */
  calls: Set<string>;
}

function adviceFor({ policy, name, pace, calls }: Lane): Advice | undefined {
  const { sent, refused } = pace;
  if (refused < Math.max(MIN_REFUSED, sent * MIN_REFUSED_SHARE) || sent - refused < MIN_RUNS)
    return undefined;
  const about = { kind: "rate-limit" as const, calls: [...calls] };
  const refusals = `${partOf(refused, sent, "attempt")}${name && ` at ${name}`} got a 429.`;
  const place = policy === "default" ? "the policy" : `the policy "${policy}"`;

  const limit = pace.limit();
  // Where the policy does the holding, a level says nothing about the provider.
  if (limit?.isCertain && pace.held < sent / 2) {
    const { unit, perMinute, minutes } = limit;
    return {
      ...about,
      evidence: `${refusals} In the ${minutes} minutes in which they were frequent, about ${perMinute.toLocaleString("en")} ${unit} a minute got through.`,
      remedy: `If that agrees with your provider's limit, set \`rateLimit: { ${unit}PerMinute: ${perMinute} }\` on ${place}. ${QUEUE_NOTE}`,
      option: `rateLimit.${unit}PerMinute`,
      value: perMinute,
    };
  }
  const isSteady = pace.canMeasure
    ? limit !== undefined
    : pace.isRefusedThroughout && refused >= sent * MIN_REFUSED_SHARE_UNMEASURED;
  if (!isSteady) return undefined;
  const doubt = pace.canMeasure
    ? "The log does not show whether a limit is the cause, or a provider that sheds load."
    : "Measuring a limit takes five minutes that have traffic, and the log has fewer.";
  return {
    ...about,
    evidence: `${refusals} ${doubt}`,
    remedy: `If your traffic is above your provider's stated limit, give that limit to ${place} as \`rateLimit: { requestsPerMinute, tokensPerMinute }\`. ${QUEUE_NOTE}`,
    option: "rateLimit",
  };
}

/** Steady 429s. Calls share a limit, so this watches them all. */
export class RateLimits {
  readonly #lanes = new Map<string, Lane>();

  see(run: Run, call: string): void {
    const { policy } = run;
    for (const attempt of run.attempts) {
      if (attempt.simulated) continue;
      const { tier, target = run.target ?? "" } = attempt;
      const lane = entryOf(this.#lanes, `${policy}\n${target}\n${tier}`, MAX_LANES, () => ({
        policy,
        name: [target, tier !== "primary" && tier].filter(Boolean).join(" / "),
        pace: new Pace(),
        calls: new Set<string>(),
      }));
      lane?.pace.add(attempt);
      if (attempt.kind === "rate_limit" && lane && lane.calls.size < MAX_CALLS_NAMED) lane.calls.add(call);
    }
  }

  advise(): Advice[] {
    return [...this.#lanes.values()].flatMap((lane) => adviceFor(lane) ?? []);
  }
}
