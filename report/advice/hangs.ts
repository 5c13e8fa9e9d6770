import type { Attempt } from "../../runtime/log/records.js";
import { entryOf } from "../figures/counts.js";
import { Distribution } from "../figures/distribution.js";
import type { Run } from "../runs/run.js";
import { duration, plural } from "../runs/words.js";
import { type Advice, type Advisor, MAX_TIERS } from "./advice.js";

const MIN_ANSWERS = 50;
const MIN_HANGS = 3;
const MIN_HANG_SHARE = 0.001;
/** The limit lies this far above the p99, and a little above the slowest answers, which a retry would not hurry. */
const P99_MARGIN = 1.5;
const SLOWEST_MARGIN = 1.1;
/** In a long log, the slowest thousandth of the answers may be hangs that ended well. */
const SLOWEST = 0.999;
const MIN_HANGS_PER_ANSWER_CUT = 10;
/** An attempt has hung if it lasted this many times the limit. */
const HANG_FACTOR = 2;
/** A 5xx that took this long comes from a gateway that has given up waiting. */
const GATEWAY_WAIT_MS = 10_000;

/** An aborted attempt does not count: it may be a stream whose reader had heard enough. */
function gotNoAnswer({ status, kind, reason, durationMs, simulated }: Attempt): boolean {
  // After a stream's first content, `attemptMs` no longer applies.
  if (status !== "failed" || simulated || reason === "interrupted") return false;
  if (kind === "timeout" || kind === "network") return true;
  return (kind === "server" || kind === "overloaded") && durationMs >= GATEWAY_WAIT_MS;
}

/** Up to two significant digits, and to no less than 100 ms. */
function roundUp(ms: number): number {
  const unit = Math.max(100, 10 ** (Math.floor(Math.log10(ms)) - 1));
  return Math.max(1, Math.ceil(ms / unit)) * unit;
}

/** Attempts that got no answer, and were waited for far longer than answers take. */
export class Hangs implements Advisor {
  readonly #answersByTier = new Map<string, Distribution>();
  readonly #unanswered = new Distribution();

  see({ attempts }: Run): void {
    for (const attempt of attempts) {
      if (attempt.status === "success")
        entryOf(this.#answersByTier, attempt.tier, MAX_TIERS, () => new Distribution())?.add(
          attempt.durationMs,
        );
      else if (gotNoAnswer(attempt)) this.#unanswered.add(attempt.durationMs);
    }
  }

  advise(): Omit<Advice, "calls">[] {
    const tiers = [...this.#answersByTier.values()];
    const answers = tiers.reduce((sum, { count }) => sum + count, 0);
    if (answers < MIN_ANSWERS) return [];
    // One limit holds for all tiers, so the slowest decides.
    const percentile = (share: number): number => Math.max(...tiers.map((tier) => tier.percentile(share)));
    const p99 = percentile(0.99);
    const attemptMs = roundUp(Math.max(p99 * P99_MARGIN, percentile(SLOWEST) * SLOWEST_MARGIN));
    const hangs = this.#unanswered.above(attemptMs * HANG_FACTOR);
    const answersCut = tiers.reduce((sum, tier) => sum + tier.above(attemptMs).count, 0);
    if (hangs.count < Math.max(MIN_HANGS, answers * MIN_HANG_SHARE, answersCut * MIN_HANGS_PER_ANSWER_CUT))
      return [];
    const cost = answersCut
      ? `${plural(answersCut, "slow answer")}, which might then have failed`
      : "no answer";
    return [
      {
        kind: "hangs",
        evidence: `${plural(hangs.count, "attempt")} hung with no answer, for ${duration(hangs.totalMs / hangs.count)} on average. The p99 of ${plural(answers, "answer")} is ${duration(p99)}.`,
        remedy: `Set \`timeout: { attemptMs: ${attemptMs} }\`. That would have saved ${duration(hangs.totalMs - hangs.count * attemptMs)} of waiting, and cut off ${cost}. The limit binds fallbacks too, so raise it if you have a slower one than the log shows. A stream that has \`firstChunkMs\` goes by that instead.`,
        option: "timeout.attemptMs",
        value: attemptMs,
      },
    ];
  }
}
