import type { Attempt } from "../../runtime/log/records.js";
import { entryOf } from "../figures/counts.js";
import type { Run } from "../runs/run.js";
import { duration, partOf, plural } from "../runs/words.js";
import { type Advice, MIN_RUNS } from "./advice.js";
import { type Lane, laneOf, selectorFor } from "./lanes.js";
import { type Limit, Pace } from "./pace.js";

const MAX_LANES = 100;
const MAX_CALLS = 1000;
const MAX_CALLS_NAMED = 20;
const MIN_REFUSED = 20;
const MIN_REFUSED_SHARE = 0.02;
/** A log of a few minutes shows no limit, so it takes more to suspect one. */
const MIN_REFUSED_SHARE_UNMEASURED = 0.1;
/** In a longer queue, one call's traffic would mostly hold up the others. */
const MAX_SHARED_DELAY_MS = 180_000;
/** By default, an SDK above `protectedFetch` waits no longer. */
const SDK_TIMEOUT_MS = 600_000;

const QUEUE_NOTE = "A server needs `timeout.waitMs` too, and several processes need shared `health`.";
const KEY_NOTE = "That selector holds a hash of the key, so it picks nothing under another key.";
const UNNAMED =
  "First name these runs' client and model in `target`, or the limit would hold back other requests too.";
const SHARED =
  "But other requests may go to that model too, under another policy, key or target, and would be counted apart. So divide the limit between them.";

interface Traffic extends Lane {
  pace: Pace;
  calls: Map<string, { sent: number; refused: number }>;
  /** A run of it has run out of time, as more would in a queue. */
  hasTimeLimit: boolean;
  isBelowSdk: boolean;
}

function ranOutOfTime({ attempts, end }: Run): boolean {
  const isDeadline = ({ reason }: { reason: string }): boolean => reason === "deadline";
  const wasGivenUp = end?.status === "aborted" && attempts.some(({ kind }) => kind === "rate_limit");
  return (
    wasGivenUp ||
    end?.kind === "timeout" ||
    attempts.some(isDeadline) ||
    Boolean(end?.skipped?.some(isDeadline))
  );
}

/** What the log's other lanes mean for one. */
interface Neighbours {
  selector: string | undefined;
  /** Another policy or key sends to the same model, so what this lane got through is only its share. */
  isShared: boolean;
}

/** Keys of one account share their provider's limit, and are then refused together. So are runs that name no target. */
function shareLimit(one: Traffic, other: Traffic): boolean {
  const isRefused = other.pace.refused >= other.pace.sent * MIN_REFUSED_SHARE;
  const mayBeSame = (a: string, b: string): boolean => !a || !b || a === b;
  const [host, otherHost] = [one, other].map(({ target }) => target.split(" ")[0]!);
  if (isRefused && mayBeSame(host!, otherHost!) && mayBeSame(one.model, other.model)) return true;
  return one.model === other.model && one.target === other.target;
}

/** Why the limit may hurt a call, if it may. `delayMs` is absent where the limit is not known. */
function cautionFor(
  traffic: Traffic,
  { selector, isShared }: Neighbours,
  refusedCalls: number,
  delayMs: number = Infinity,
): string | undefined {
  if (!selector) return UNNAMED;
  if (isShared) return SHARED;
  const { calls, hasTimeLimit, isBelowSdk } = traffic;
  if (hasTimeLimit || (isBelowSdk && delayMs !== Infinity && delayMs > SDK_TIMEOUT_MS))
    return "But some runs have a time limit, which may end them in the queue.";
  if (refusedCalls < calls.size || (calls.size > 1 && delayMs > MAX_SHARED_DELAY_MS))
    return `But ${plural(calls.size, "call")} would share that queue, so give any that must not wait a policy of its own.`;
  return undefined;
}

/** The setting in words, with a blank for a selector that the log does not give. */
function settingInWords(selector: string | undefined, limit: string): string {
  return `\`rateLimit: [{ for: "${selector ?? "<model>"}", ${limit} }]\``;
}

function hasEnoughToJudge({ sent, refused }: Pace): boolean {
  return refused >= Math.max(MIN_REFUSED, sent * MIN_REFUSED_SHARE) && sent - refused >= MIN_RUNS;
}

/** Whether the refusals are steady enough to suspect a limit. */
function isSteady(pace: Pace, limit: Limit | undefined): boolean {
  if (pace.canMeasure) return limit !== undefined;
  return pace.isRefusedThroughout && pace.refused >= pace.sent * MIN_REFUSED_SHARE_UNMEASURED;
}

/** Why the advice gives no number. */
function doubtAbout(pace: Pace, isShared: boolean): string {
  if (isShared) return "The log shows only their share of the limit.";
  return pace.canMeasure
    ? "The log does not show whether a limit is the cause, or a provider that sheds load."
    : "Measuring a limit takes five minutes that have traffic, and the log has fewer.";
}

/** The limit to set: the measured one if it can be trusted, and else the provider's own. */
function proposalFor(
  { policy, target, model, pace }: Traffic,
  { selector, isShared }: Neighbours,
  limit: Limit | undefined,
): Pick<Advice, "evidence" | "remedy" | "option" | "value" | "delayMs"> {
  const name = target.endsWith(model) ? target : [target, model].filter(Boolean).join(" / ");
  const refusals = `${partOf(pace.refused, pace.sent, "attempt")}${name && ` at ${name}`} got a 429.`;
  const place = policy === "default" ? "the policy" : `the policy "${policy}"`;
  // Where the policy does the holding, a level says nothing about the provider.
  if (limit?.isCertain && !isShared && pace.held < pace.sent / 2) {
    const { unit, perMinute, minutes } = limit;
    const delayMs = pace.longestQueueMs(limit);
    return {
      evidence: `${refusals} In the ${minutes} minutes in which they were frequent, about ${perMinute.toLocaleString("en")} ${unit} a minute got through.`,
      remedy: `If that agrees with your provider's limit, set ${settingInWords(selector, `${unit}PerMinute: ${perMinute}`)} on ${place}. This traffic would then have queued for up to about ${duration(delayMs)}.`,
      option: `rateLimit.${unit}PerMinute`,
      value: perMinute,
      delayMs,
    };
  }
  return {
    evidence: `${refusals} ${doubtAbout(pace, isShared)}`,
    remedy: `If your traffic is above your provider's stated limit, give that limit to ${place} as ${settingInWords(selector, "requestsPerMinute, tokensPerMinute")}. Calls then queue.`,
    option: "rateLimit",
  };
}

function adviceFor(traffic: Traffic, neighbours: Neighbours): Advice | undefined {
  const { pace } = traffic;
  if (!hasEnoughToJudge(pace)) return undefined;
  const limit = pace.limit();
  if (!isSteady(pace, limit)) return undefined;
  const calls = [...traffic.calls]
    .filter(([, count]) => count.refused >= count.sent * MIN_REFUSED_SHARE)
    .map(([call]) => call)
    .slice(0, MAX_CALLS_NAMED);
  const { selector } = neighbours;
  const { remedy, delayMs, ...proposal } = proposalFor(traffic, neighbours, limit);
  const caution = cautionFor(traffic, neighbours, calls.length, delayMs);
  return {
    kind: "rate-limit",
    calls,
    remedy: [remedy, selector?.includes("#") && KEY_NOTE, QUEUE_NOTE, caution].filter(Boolean).join(" "),
    for: selector,
    delayMs,
    ...(caution && { isManual: true }),
    ...proposal,
  };
}

/** Steady 429s. Calls share a limit, so this watches them all. */
export class RateLimits {
  readonly #lanes = new Map<string, Traffic>();
  /** With lanes left out, no selector is known to pick only one. */
  #isPartial = false;

  see(run: Run, call: string): void {
    const hasTimeLimit = ranOutOfTime(run);
    for (const [index, attempt] of run.attempts.entries()) {
      const traffic = attempt.simulated ? undefined : this.#trafficOf(run, attempt);
      if (!traffic) continue;
      const earlier = run.attempts[index - 1];
      traffic.pace.add(attempt, earlier?.tier === attempt.tier && earlier.kind === "rate_limit");
      traffic.hasTimeLimit ||= hasTimeLimit;
      const count = entryOf(traffic.calls, call, MAX_CALLS, () => ({ sent: 0, refused: 0 }));
      if (!count) continue;
      count.sent++;
      count.refused += Number(attempt.kind === "rate_limit");
    }
  }

  advise(): Advice[] {
    const lanes = [...this.#lanes.values()];
    return lanes.flatMap((lane) => {
      const selector = this.#isPartial ? undefined : selectorFor(lane, lanes);
      const isShared = lanes.some((other) => other !== lane && shareLimit(lane, other));
      return adviceFor(lane, { selector, isShared }) ?? [];
    });
  }

  #trafficOf(run: Run, attempt: Attempt): Traffic | undefined {
    const lane = laneOf(run, attempt);
    const traffic = entryOf(this.#lanes, `${lane.policy}\n${lane.target}\n${lane.model}`, MAX_LANES, () => ({
      ...lane,
      pace: new Pace(),
      calls: new Map(),
      hasTimeLimit: false,
      isBelowSdk: attempt.requestModel !== undefined,
    }));
    this.#isPartial ||= !traffic;
    return traffic;
  }
}
