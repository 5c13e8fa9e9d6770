import { isOutage, type RunFailure } from "../classify/kinds.js";
import { Breaker, type BreakerTicket, type HeldCall } from "./breaker.js";
import { History } from "./history.js";
import { weighOutage } from "./outage-evidence.js";
import { acceptedAfterMs, probeGapMs } from "./probe-schedule.js";

/** Where failures take longer than this, a held call would wait longer for a probe than for its own attempt. */
const SLOW_FAILURE_MS = 5000;
/** Held calls are lost if the outage is only a flood of poison requests, so they probe more often than others. */
const HELD_PROBE_GAP_MS = 1500;
/** The time that failures take follows a slow one at once, and forgets it by this much with each quick one. */
const FADE = 0.9;

interface Request {
  sentAt: number;
  isProbe: boolean;
  /** Its place among the first attempts, if it is one. */
  position: number | undefined;
}

/** An outage that is certain enough to hold calls for. */
interface Hold {
  /** The latest request that failed. */
  failure: RunFailure;
  failedSentAt: number;
  failureMs: number;
  /** Held calls probe by the clock, whether or not the last probe has come back. */
  probeAt: number;
  /** The hold is over if a probe has not failed by then. */
  lapsesAt: number;
}

/**
 * The default breaker. It opens on a streak of failed first attempts that the target's recent record cannot
 * explain. Retries are left out, since one poison request fails every time. While it is open, calls with
 * another tier go there. Calls with none are still sent, unless the outage is certain.
 */
export class AdaptiveBreaker extends Breaker {
  override readonly failsQueuedWork = false;
  readonly #firstAttempts = new History();
  #failedProbes = 0;
  /** When the requests were sent that last found the provider up, and that opened the breaker. Older news is stale. */
  #upAt = -Infinity;
  #downAt = -Infinity;
  #hold: Hold | undefined;

  readyAt(): number {
    return this.#hold ? Math.min(this.#hold.probeAt, this.#hold.lapsesAt) : 0;
  }

  wantsUntriedCall(now: number): boolean {
    return this.#holdAt(now) !== undefined;
  }

  /** A failed probe stands in for the held call's own attempts, so the call lasts as long as they would have. */
  turnsAway({ since, patienceMs }: HeldCall, now: number): boolean {
    const hold = this.#holdAt(now);
    if (!hold) return false;
    const lastAttemptAt = since + patienceMs(hold.failure) + acceptedAfterMs(hold.failureMs);
    return hold.failedSentAt >= lastAttemptAt;
  }

  admit(sentAt: number, isFirstAttempt: boolean): BreakerTicket {
    const hold = this.#holdAt(sentAt);
    if (hold) {
      hold.probeAt = sentAt + HELD_PROBE_GAP_MS;
      hold.lapsesAt = Math.min(hold.lapsesAt, sentAt + acceptedAfterMs(hold.failureMs));
    }
    const isProbe = this.state !== "closed" && (hold !== undefined || sentAt >= this.probeAt);
    if (isProbe) this.startProbe(sentAt);
    const request = { sentAt, isProbe, position: isFirstAttempt ? this.#firstAttempts.add() : undefined };
    return {
      report: (now, failure) => {
        if (failure && isOutage(failure.kind)) this.#foundDown(request, failure, now);
        else this.#foundUp(request, now);
      },
      withdraw: (now) => {
        if (isProbe && this.state === "half_open") this.moveProbe(now);
      },
    };
  }

  override open(now: number, openForMs: number, downAt: number = now): void {
    if (this.state === "closed") this.#downAt = downAt;
    super.open(now, openForMs);
  }

  override close(now: number): void {
    this.#failedProbes = 0;
    this.#hold = undefined;
    super.close(now);
  }

  #holdAt(now: number): Hold | undefined {
    return this.#hold && now < this.#hold.lapsesAt ? this.#hold : undefined;
  }

  #foundUp({ sentAt }: Request, now: number): void {
    this.#upAt = Math.max(this.#upAt, sentAt);
    if (sentAt >= this.#downAt) this.close(now);
  }

  #foundDown({ sentAt, isProbe, position }: Request, failure: RunFailure, now: number): void {
    const streakEnd = position && this.#firstAttempts.markFailed(position);
    if (sentAt < this.#upAt) return;

    const evidence = streakEnd ? weighOutage(this.#firstAttempts, streakEnd) : "none";
    const isFailedProbe = isProbe && this.state !== "closed";
    if (isFailedProbe) this.#failedProbes++;
    if (evidence === "certain" || this.#hold) this.#holdCalls(failure, sentAt, now);
    if (isFailedProbe || (evidence !== "none" && this.state === "closed"))
      this.open(now, probeGapMs(this.#failedProbes), sentAt);
  }

  #holdCalls(failure: RunFailure, sentAt: number, now: number): void {
    const previous = this.#hold;
    if (now - sentAt > SLOW_FAILURE_MS || (previous && sentAt < previous.failedSentAt)) return;
    const failureMs = Math.max(now - sentAt, FADE * (previous?.failureMs ?? 0));
    const probeAt = now + Math.min(HELD_PROBE_GAP_MS, probeGapMs(this.#failedProbes));
    this.#hold = { failure, failedSentAt: sentAt, failureMs, probeAt, lapsesAt: Infinity };
  }
}
