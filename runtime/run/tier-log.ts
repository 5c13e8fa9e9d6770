import type { RunFailure } from "../classify/kinds.js";
import type { Attempt, Skip, StopReason } from "../log/records.js";
import { abortError } from "./abort.js";
import type { Retry } from "./retries.js";
import type { Route } from "./route.js";
import type { Run } from "./run.js";

/** Why a hedged tier is cancelled. */
export const OUTRUN: Error = /* @__PURE__ */ abortError("another tier answered first");

/** The reasons that come from a target's health, and not from the run itself. */
const FOR_TROUBLE: readonly StopReason[] = [
  "circuit_open",
  "denied",
  "failover",
  "wait_limit",
  "deadline",
  "queue_full",
  "retry_budget",
];

/** One tier's part of the log. A failed attempt is written once it is known what follows it. */
export class TierLog {
  readonly #run: Run;
  readonly #route: Route;
  readonly #options: { signal: AbortSignal | undefined; isHedge?: boolean };
  #unwritten: Attempt | undefined;
  #failure: RunFailure | undefined;
  #skip: Skip | undefined;
  #returnWaitMs = 0;

  constructor(run: Run, route: Route, options: { signal: AbortSignal | undefined; isHedge?: boolean }) {
    this.#run = run;
    this.#route = route;
    this.#options = options;
  }

  begin(queued: Pick<Attempt, "queuedMs" | "queuedFor"> | undefined): Attempt {
    const { attempts, settings, options, hooks } = this.#run;
    const attempt: Attempt = {
      number: attempts.length + 1,
      tier: this.#route.name,
      status: "success",
      kind: undefined,
      httpStatus: undefined,
      startedAt: settings.clock.wallTime(),
      durationMs: 0,
      delayMs: 0,
      reason: "ok",
      ...queued,
    };
    if (this.#returnWaitMs) {
      attempt.queuedMs = this.#returnWaitMs + (attempt.queuedMs ?? 0);
      attempt.queuedFor ??= "retry";
      this.#returnWaitMs = 0;
    }
    if (this.#route.target !== options.target) attempt.target = this.#run.loggedTarget(this.#route.target);
    if (this.#route.model) attempt.model = this.#route.model;
    if (hooks.requestModel) attempt.requestModel = hooks.requestModel;
    if (this.#options.isHedge) attempt.hedged = true;
    attempts.push(attempt);
    this.#unwritten = attempt;
    return attempt;
  }

  fail(failure: RunFailure): void {
    this.#failure = failure;
  }

  retry(reason: "retry" | "adapt", { delayMs, delaySource }: Retry): void {
    this.#write({ reason, delayMs, ...(delaySource && { delaySource }) });
  }

  /** The reason goes on the attempt that led to it. If there is none, the tier counts as skipped. */
  leave(stopReason: StopReason, isSimulated: boolean): void {
    if (isSimulated && FOR_TROUBLE.includes(stopReason)) this.#run.isSimulated = true;
    const isOutrun = stopReason === "aborted" && this.#options.signal?.reason === OUTRUN;
    const reason = isOutrun ? "outrun" : stopReason;
    if (this.#unwritten) return this.#write({ reason });
    this.#skip = { tier: this.#route.name, reason };
    this.#run.skipped.add(this.#skip);
  }

  /** A tier that the run comes back to has not been skipped after all. */
  resume(): void {
    if (this.#skip) this.#run.skipped.delete(this.#skip);
  }

  /** The attempt before this wait was written when the run left, so the wait goes on the attempt after it. */
  waitOnReturn(ms: number): void {
    this.#returnWaitMs = ms;
  }

  #write(fields: Partial<Attempt>): void {
    if (this.#unwritten) this.#run.logAttempt(Object.assign(this.#unwritten, fields), this.#failure);
    this.#unwritten = undefined;
  }
}
