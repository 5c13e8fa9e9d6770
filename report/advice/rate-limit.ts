import { entryOf } from "../figures/counts.js";
import { callOf, type Run } from "../runs/run.js";
import { plural } from "../runs/words.js";
import { type Advice, MIN_RUNS } from "./advice.js";
import { Pace } from "./pace.js";

const MAX_LANES = 100;
const MAX_CALLS_NAMED = 20;
const MIN_REFUSED = 20;
const MIN_REFUSED_SHARE = 0.02;
/** A log of a few minutes shows no limit, so it takes more to suspect one. */
const MIN_REFUSED_SHARE_UNMEASURED = 0.1;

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
  const refusals = `${refused.toLocaleString("en")} of ${plural(sent, "attempt")}${name && ` at ${name}`} got a 429.`;
  const place = policy === "default" ? "the policy" : `the policy "${policy}"`;

  const limit = pace.limit();
  if (limit) {
    const { unit, perMinute, minutes } = limit;
    return {
      ...about,
      evidence: `${refusals} In the ${minutes} minutes in which they were frequent, about ${perMinute.toLocaleString("en")} ${unit} a minute got through.`,
      remedy: `If that agrees with your provider's limit, set \`rateLimit: { ${unit}PerMinute: ${perMinute} }\` on ${place}. Processes that share the limit need shared \`health\` too.`,
      option: `rateLimit.${unit}PerMinute`,
      value: perMinute,
    };
  }
  if (pace.canMeasure || !pace.isRefusedThroughout || refused < sent * MIN_REFUSED_SHARE_UNMEASURED)
    return undefined;
  return {
    ...about,
    evidence: `${refusals} It takes five minutes of traffic to measure a limit, and the log has less.`,
    remedy: `If your traffic is above your provider's limit, give that limit to ${place} as \`rateLimit: { requestsPerMinute, tokensPerMinute }\`.`,
    option: "rateLimit",
  };
}

/** Steady 429s. Calls share a limit, so this watches them all. */
export class RateLimits {
  readonly #lanes = new Map<string, Lane>();

  see(run: Run): void {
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
      if (attempt.kind === "rate_limit" && lane && lane.calls.size < MAX_CALLS_NAMED)
        lane.calls.add(callOf(run));
    }
  }

  advise(): Advice[] {
    return [...this.#lanes.values()].flatMap((lane) => adviceFor(lane) ?? []);
  }
}
