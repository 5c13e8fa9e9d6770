import type { Attempt } from "../../runtime/log/records.js";
import { Distribution } from "../figures/distribution.js";
import type { Run } from "../runs/run.js";
import { duration, plural } from "../runs/words.js";
import { type Advisor, type CallAdvice, reachInWords } from "./advice.js";
import { Spells } from "./spells.js";

const MIN_ANSWERS = 50;
const MIN_HANGS = 3;
const MIN_HANG_SHARE = 0.001;
/** The limit lies this far above the slowest answer. */
const MARGIN = 1.5;
const MIN_LIMIT_MS = 1000;
/** An attempt has hung if it lasted this many times the limit. */
const HANG_FACTOR = 2;
/** A 5xx that took this long comes from a gateway that has given up waiting. */
const GATEWAY_WAIT_MS = 10_000;

/** An aborted attempt does not count: it may be a stream whose reader had heard enough. */
function gotNoAnswer({ status, kind, reason, durationMs }: Attempt): boolean {
  // After a stream's first content, neither remedy applies.
  if (status !== "failed" || reason === "interrupted") return false;
  if (kind === "timeout" || kind === "network") return true;
  return (kind === "server" || kind === "overloaded") && durationMs >= GATEWAY_WAIT_MS;
}

/** Up to two significant digits. */
function roundUp(ms: number): number {
  const unit = 10 ** (Math.floor(Math.log10(ms)) - 1);
  return Math.ceil(ms / unit) * unit;
}

/** How long some attempts took. */
class Times {
  /** Of all that did not hang: an attempt that was aborted or found wanting had an answer too. */
  slowestMs = 0;
  readonly unanswered = new Distribution();

  add(attempt: Attempt): void {
    if (gotNoAnswer(attempt)) this.unanswered.add(attempt.durationMs);
    else this.slowestMs = Math.max(this.slowestMs, attempt.durationMs);
  }
}

interface Limit {
  value: number;
  evidence: string;
  saved: string;
}

/** Attempts that got no answer, and were waited for far longer than answers take. */
export class Hangs implements Advisor {
  readonly #all = new Times();
  /** Those that a hedge would be started beside. */
  readonly #leading = new Times();
  readonly #spells = new Spells();
  #answers = 0;
  #hasFallenBack = false;

  see({ attempts, end }: Run): void {
    const isFallback = end!.status === "fallback";
    this.#hasFallenBack ||= isFallback;
    for (const attempt of attempts) {
      const { simulated, status, reason, tier, startedAt } = attempt;
      if (simulated || reason === "outrun") continue;
      const isAnswer = status === "success";
      this.#answers += Number(isAnswer);
      this.#all.add(attempt);
      if (tier === attempts[0]!.tier && !(isAnswer && isFallback)) this.#leading.add(attempt);
      this.#spells.add(startedAt, gotNoAnswer(attempt));
    }
  }

  /** An edit here may reach the calls in `reached`. Of those in `unplaced`, the log cannot say. */
  advise(reached: Hangs[], unplaced: Hangs[]): CallAdvice[] {
    if (this.#answers < MIN_ANSWERS) return [];
    const limit = this.#limit(reached, (call) => (this.#hasFallenBack ? call.#leading : call.#all));
    if (!limit) return [];
    const { value, evidence, saved } = limit;
    const reach = reachInWords(reached.length, "whose answers were counted too");
    if (this.#hasFallenBack) {
      const remedy = `Set \`hedgeAfterMs: ${value}\`. The fallback then starts beside a slow attempt, which cuts nothing off, and would have saved up to ${saved} of waiting. While every request hangs, each run waits that long.${reach}`;
      return [{ kind: "hangs", evidence, remedy, option: "hedgeAfterMs", value, delayMs: value }];
    }
    const caution = this.#cautionFor(value, reached, unplaced);
    const remedy = `Set \`timeout: { attemptMs: ${value} }\`. That would have saved ${saved} of waiting, and cut off no answer.${reach} If the call has a fallback, set \`hedgeAfterMs\` instead. On a stream that sets \`firstChunkMs\`, that limit replaces \`attemptMs\`.`;
    const advice = { kind: "hangs", evidence, remedy, option: "timeout.attemptMs", value } as const;
    return [caution ? { ...advice, remedy: `${remedy} ${caution}`, isManual: true } : advice];
  }

  /** Why a limit on each attempt may cost a call its answer, if it may. */
  #cautionFor(limitMs: number, reached: Hangs[], unplaced: Hangs[]): string | undefined {
    if ([this, ...reached].some((call) => call.#spells.areSeen))
      return "But the hangs come in spells, which a run with a short limit may not outlast, so give it a fallback first.";
    if (reached.some((call) => call.#all.unanswered.count && call.#answers < MIN_ANSWERS))
      return "But another call there has hung too, with too few runs to show whether a quick retry would help it.";
    if (unplaced.some((call) => call.#all.slowestMs * MARGIN > limitMs || call.#spells.areSeen))
      return "Set it for this call alone: it would cut off others, and the log does not show which share their options.";
    return undefined;
  }

  /** One that is above every answer of every call that it reaches, if enough hangs lasted far longer. */
  #limit(reached: Hangs[], timesOf: (call: Hangs) => Times): Limit | undefined {
    // For a stream the log has the whole answer's time and not its first content's, so the limit is generous.
    const slowestMs = Math.max(...[this, ...reached].map((call) => timesOf(call).slowestMs));
    const value = roundUp(Math.max(MIN_LIMIT_MS, slowestMs * MARGIN));
    const { count, totalMs } = timesOf(this).unanswered.above(value * HANG_FACTOR);
    if (count < Math.max(MIN_HANGS, this.#answers * MIN_HANG_SHARE)) return undefined;
    return {
      value,
      evidence: `${plural(count, "attempt")} hung with no answer, for ${duration(totalMs / count)} on average. The slowest answer took ${duration(slowestMs)}.`,
      saved: duration(totalMs - count * value),
    };
  }
}
