import type { RunFailure } from "../classify/kinds.js";
import type { Place } from "../health/places.js";
import type { Pass, Target } from "../health/target.js";
import type { Demand } from "../limits/demand.js";
import type { Attempt, QueuedFor, StopReason } from "../log/records.js";
import type { RequestSignal } from "./abort.js";
import {
  type Admission,
  admitAtOnce,
  type Applicant,
  diversionFrom,
  isExcused,
  objectionToWaiting,
  queueForAdmission,
} from "./admission.js";
import { type AttemptEnd, type Judge, makeAttempt } from "./attempt.js";
import { backOff } from "./back-off.js";
import { remedyFor } from "./decide.js";
import { discardFailed, type FailedAttempt } from "./live-value.js";
import { Retries, type Retry } from "./retries.js";
import { type Route, routeOf } from "./route.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { TierLog } from "./tier-log.js";
import type { AdaptHandler, Wait } from "./types.js";
import { type Alternative, WayOut } from "./way-out.js";

/** The attempt that gave the answer is not yet logged, and a stream's place is still held. */
export interface Answered<A> {
  ending: "answered";
  answer: A;
  attempt: Attempt;
  request: RequestSignal;
  place: Place | undefined;
  /** For a stream: tells the breaker how it ended. No `outage` is a success. */
  reportEnd?(outage?: RunFailure): void;
}

type Stopped = { ending: "stopped"; reason: StopReason };
/** The tier has attempts left, but another is the better bet for now. */
type Left = { ending: "left"; reason: StopReason; readyAt: number };
export type TierEnd<A> = Answered<A> | Stopped | Left;

export interface TierOptions<A> {
  judge: Judge<A>;
  signal: AbortSignal | undefined;
  isHedge?: boolean;
}

/** One model or fallback of a run: its attempts, and the waits between them. */
export class Tier<A> {
  readonly target: Target;
  /** The last attempt that failed. What it returned is kept readable, since the caller may yet get it. */
  lastFailed: FailedAttempt | undefined;
  /** How the last visit ended. */
  end: TierEnd<A> | undefined;
  /** What stood in its way when it was last turned away. */
  obstacle: QueuedFor | undefined;
  readonly #run: Run;
  readonly #demand: Demand;
  readonly #route: Route;
  readonly #options: TierOptions<A>;
  readonly #retries: Retries;
  readonly #log: TierLog;
  readonly #steps = this.#tryUntilDone();
  #input: unknown;
  #waitedMs = 0;
  /** The part of that which does not count against `waitMs`. */
  #excusedMs = 0;
  #wasPaced = false;
  /** Where else the run could go during this visit. */
  #alternative: Alternative | undefined;
  /** The attempts that had been made when the run last came back to this tier. */
  #cameBackAfter: number | undefined;

  constructor(
    run: Run,
    readonly index: number,
    options: TierOptions<A>,
  ) {
    const route = routeOf(run, index);
    this.#run = run;
    this.#route = route;
    this.#options = options;
    this.#input = run.options.input;
    this.#demand = { attemptsMade: 0, tokens: run.options.tokens, guess: run.hooks.guess, shortfalls: 0 };
    this.target = run.targets.get(route, run.settings.clock.now());
    this.#retries = new Retries(run, this.target, route.maxAttempts);
    this.#log = new TierLog(run, route, options);
  }

  /** Whether it could send its next request now. */
  isFree(now: number): boolean {
    const isDue = this.end?.ending === "left" && this.end.readyAt <= now;
    return isDue && this.target.isFree(this.#demand, now);
  }

  /** Goes on from where the tier was left, until it answers, stops or is left again. */
  async visit(alternative: Alternative | undefined): Promise<TierEnd<A>> {
    const { clock } = this.#run.settings;
    this.#alternative = alternative;
    if (this.end) this.#cameBackAfter = this.#retries.attemptsMade;
    this.#log.resume();
    this.target.arrive(clock.now());
    const { value: end } = await this.#steps.next();
    this.target.depart(clock.now());
    if (end.ending !== "answered") this.#log.leave(end.reason, this.target.isSimulated);
    this.end = end;
    return end;
  }

  /** The decision tree of one tier. A `yield` hands the run over to another tier, and it may come back. */
  async *#tryUntilDone(): AsyncGenerator<Left, Answered<A> | Stopped> {
    const { clock } = this.#run.settings;
    for (;;) {
      // May a request be sent?
      const applicant = this.#applicant();
      const atOnce = admitAtOnce(this.target, applicant);
      const queuedFor = atOnce ? undefined : this.target.obstacle(applicant.since, this.#demand).name;
      const admission = atOnce ?? (await this.#queue(applicant, queuedFor!));
      if (admission.ending === "refused") return this.#turnedAway(admission.reason);
      if (admission.ending === "diverted") {
        yield { ending: "left", reason: admission.reason, readyAt: admission.until };
        continue;
      }

      // Did it answer?
      const { pass } = admission;
      this.#wasPaced = queuedFor === "cooldown";
      const attempt = this.#log.begin(queuedFor && { queuedMs: clock.now() - applicant.since, queuedFor });
      const end = await this.#send(attempt, pass);
      if (end.ending === "answered") return this.#answered(end, attempt, pass);

      // Could another attempt help, and is there time for it?
      const { failure } = end;
      const retry = this.#retries.after(failure);
      if (typeof retry === "string") return { ending: "stopped", reason: retry };
      const retryAt = clock.now() + retry.delayMs;
      const departure = this.#reasonNotToWait(failure, retry, retryAt);
      if (departure?.ending === "stopped") return departure;
      if (departure) yield departure;

      // Get it ready, and wait.
      if (!this.#retries.spend(failure)) return { ending: "stopped", reason: "retry_budget" };
      const handler = remedyFor(this.#run.options, failure.kind) ?? this.#run.options.adapt?.any;
      const obstacle = handler && (await this.#adaptInput(handler, failure));
      if (obstacle) return { ending: "stopped", reason: obstacle };
      this.#log.retry(handler ? "adapt" : "retry", retry);
      const waitMs = departure ? retryAt - clock.now() : retry.delayMs;
      if (waitMs <= 0) continue;
      if (departure) this.#log.waitOnReturn(waitMs);
      await this.#wait(waitMs, retry.delaySource ?? "backoff", () =>
        backOff(this.target, waitMs, this.#options.signal, clock),
      );
    }
  }

  async #queue(applicant: Applicant, queuedFor: QueuedFor): Promise<Admission> {
    const { target } = this;
    const { clock } = this.#run.settings;
    const { since, demand } = applicant;
    const admission = await this.#wait(target.soonestTurn(since, demand) - since, queuedFor, () =>
      queueForAdmission(target, applicant, queuedFor, clock),
    );
    if (isExcused(target, applicant, queuedFor)) this.#excusedMs += clock.now() - since;
    return admission;
  }

  /** Announces a wait of about `ms`, and counts how long it took. */
  async #wait<T>(ms: number, reason: Wait["reason"], wait: () => Promise<T>): Promise<T> {
    const run = this.#run;
    const startedAt = run.settings.clock.now();
    run.announce({ ms, reason, tier: this.#route.name });
    const result = await wait();
    const waitedMs = run.settings.clock.now() - startedAt;
    this.#waitedMs += waitedMs;
    run.waitedMs += waitedMs;
    return result;
  }

  /** Makes one attempt, and tells the target how it went. */
  async #send(attempt: Attempt, pass: Pass): Promise<AttemptEnd<A>> {
    const run = this.#run;
    const { call, model } = this.#route;
    const { judge, signal } = this.#options;
    const previous = this.lastFailed;
    const context = {
      attempt: this.#retries.attemptsMade + 1,
      input: this.#input,
      model,
      lastFailure: run.lastFailure,
    };
    pass.place?.hold();
    const end = await makeAttempt({
      run,
      attempt,
      call,
      context,
      judge,
      signal,
      earlierError: previous?.failure.error,
      fault: run.settings.faults.draw(this.target, this.index, run.settings.random),
    });
    // Not sooner, since the call may read the rejected answer from `lastFailure`.
    discardFailed(previous);

    const now = run.settings.clock.now();
    this.target.noteResponse(pass, attempt, now, end.ending === "answered" ? undefined : end.failure);
    if (end.ending !== "answered" || !end.isArriving) this.target.noteUsage(pass, attempt);
    if (end.ending === "answered") {
      if (end.isArriving) this.target.reportOpening(pass, now);
      else this.target.report(pass, now);
      return end;
    }
    if (end.ending === "failed") this.target.report(pass, now, end.failure);
    else this.target.withdraw(pass, now);
    pass.place?.release();
    this.#log.fail(end.failure);
    this.lastFailed = end;
    run.lastFailure = end.failure;
    return end;
  }

  #answered(end: AttemptEnd<A> & { ending: "answered" }, attempt: Attempt, pass: Pass): Answered<A> {
    const { clock } = this.#run.settings;
    const answered: Answered<A> = { ...end, attempt, place: pass.place };
    if (!end.isArriving) return answered;
    this.target.streams++;
    answered.reportEnd = (outage) => {
      this.target.streams--;
      this.target.noteUsage(pass, attempt);
      this.target.reportToBreaker(pass, clock.now(), outage);
    };
    return answered;
  }

  #turnedAway(reason: StopReason): Stopped {
    const now = this.#run.settings.clock.now();
    this.obstacle = this.target.obstacle(now, this.#demand).name;
    if (reason === "wait_limit" || reason === "deadline") this.target.condition.pacer.noteLoss(now);
    return { ending: "stopped", reason };
  }

  #reasonNotToWait(failure: RunFailure, retry: Retry, retryAt: number): Stopped | Left | undefined {
    const applicant = this.#applicant();
    const { since: now, wayOut } = applicant;
    if (retryAt >= this.#run.deadline) return { ending: "stopped", reason: "deadline" };
    if (retryAt > Math.max(now, applicant.giveUpAt)) return { ending: "stopped", reason: "wait_limit" };
    if (wayOut?.isOpenTo([failure.kind])) {
      if (retry.overridesHint) return { ending: "left", reason: "hint_too_long", readyAt: retryAt };
      const isLongShot =
        failure.kind === "rate_limit" && this.target.condition.pacer.isHopeless && wayOut.avoids("failover");
      // A second hang could use up the time that the other tier needs.
      const isTooCostly =
        failure.kind === "timeout" && this.#run.deadline !== Infinity && wayOut.avoids("failover");
      if (isLongShot || isTooCostly || retryAt > wayOut.leaveAt)
        return { ending: "left", reason: "failover", readyAt: retryAt };
    }
    const objection =
      diversionFrom(this.target, applicant, now) ?? objectionToWaiting(this.target, applicant, now);
    if (objection?.ending !== "diverted") return objection && this.#turnedAway(objection.reason);
    return { ending: "left", reason: objection.reason, readyAt: Math.max(retryAt, objection.until) };
  }

  /** Says why the request cannot be sent again, if it cannot. */
  async #adaptInput(handler: AdaptHandler<unknown>, failure: RunFailure): Promise<StopReason | undefined> {
    const { clock } = this.#run.settings;
    const input = this.#input;
    const limits = { clock, limitMs: this.#run.attemptMsFrom(clock.now()), signal: this.#options.signal };
    const adapted = await settle(() => handler(input, failure), limits);
    if (adapted.ending !== "returned") return adapted.ending === "aborted" ? "aborted" : "adapt_failed";
    this.#input = adapted.value;
    // The same text cannot fit where it has just been refused.
    const isFutile = failure.kind === "token_limit" && input !== undefined && adapted.value === input;
    return isFutile ? "adapt_failed" : undefined;
  }

  /** This call as the target sees it, as of now. */
  #applicant(): Applicant {
    const { settings, options, timeout, deadline } = this.#run;
    const now = settings.clock.now();
    const waitedMs = this.#waitedMs;
    const waitEndsAt = now + timeout.waitMs - (waitedMs - this.#excusedMs);
    const { attemptsMade } = this.#retries;
    const isLastResort = this.#cameBackAfter === attemptsMade;
    const hasOwnWaitLimit = settings.hasOwnWaitLimit || options.timeout?.waitMs !== undefined;
    this.#demand.attemptsMade = attemptsMade;
    return {
      since: now,
      demand: this.#demand,
      standstillMs: hasOwnWaitLimit ? undefined : timeout.waitMs,
      deadline,
      waitedMs,
      wasPaced: this.#wasPaced,
      giveUpAt: Math.min(waitEndsAt, deadline),
      limit: deadline <= Math.max(now, waitEndsAt) ? "deadline" : "wait_limit",
      patienceMs: (failure) => this.#retries.patienceMs(failure),
      signal: this.#options.signal,
      wayOut: this.#alternative && new WayOut(this.#run, this.#alternative, { waitedMs, isLastResort }, now),
    };
  }
}
