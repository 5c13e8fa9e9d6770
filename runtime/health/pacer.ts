import { SDK_ATTEMPTS } from "../classify/kinds.js";
import { Backlog, type Waiting } from "./backlog.js";
import { History } from "./history.js";
import { Pace } from "./pace.js";
import { LONGEST_PROBE_GAP_MS } from "./probe-schedule.js";
import { RecentCount } from "./recent-count.js";

/** Evidence is the number of 429s among this many requests. */
const WINDOW = 20;
const NEARLY_ALL = 18;
/** Fewer will do for a trial of pacing, once a call has used an SDK's attempts and is about to be lost. */
const MOST = 12;
/** After this long without a 429, what was learnt about the last ones no longer holds. */
const CALM_MS = 10_000;
/** Pacing that has been given up is not tried again for this long, nor until there has been a calm. */
const REST_MS = 120_000;
/** Traffic may outrun the pace for this long, since a burst can take a while to arrive. */
const BURST_MS = 10_000;
/** So many strikes show that slowing down does not help. While calls pile up, a mistake costs more. */
const MAX_STRIKES = { steady: 3.5, pilingUp: 1.5 };
/** Most hints are rounded up to whole seconds. */
const HINT_ROUNDING_MS = 1000;

/** What the pacer remembers about one request. */
export interface PacerTicket {
  position: number;
  sentAt: number;
  attemptsMade: number;
  /** It was sent well within a wait that another request had been told to keep. */
  defiesHint: boolean;
}

interface Pacing {
  pace: Pace;
  backlog: Backlog;
  /** The limit may not be real or not bind every request, so nobody is paused and no pile-up is put up with. */
  isTrial: boolean;
  /** The end of the last long pause, during which calls pile up whatever the pace. */
  resumedAt: number;
}

/**
 * Decides whether a target's calls are paced. One 429 delays only its own call, because providers also shed
 * load at random, whatever our pace. Pacing begins when nearly all requests are refused. It is given up if it
 * cannot help, and calls then go as they would on a bare SDK until the 429s have died down.
 */
export class Pacer {
  readonly #requests = new History();
  readonly #answers = new RecentCount();
  readonly #countCalls: () => number;
  #pacing: Pacing | undefined;
  #hasGivenUp = false;
  #gaveUpAt = -Infinity;
  #refusedAt = -Infinity;
  /** The evidence, as of the last 429. */
  #refusals = 0;
  #hintedUntil = 0;
  /** A request was accepted in defiance of a hint, so hints here are only about the request that got them. */
  #areHintsPersonal = false;

  /** `countCalls` gives the calls that are under way at the target: in flight, backing off or queued. */
  constructor(countCalls: () => number) {
    this.#countCalls = countCalls;
  }

  get isPacing(): boolean {
    return this.#pacing !== undefined;
  }

  /** Unlike `isPacing`, this does not wait for the next request to notice that it is over. */
  isPacingAt(now: number): boolean {
    return this.#pacing?.pace.isOver(now) === false;
  }

  get pausedUntil(): number {
    return this.#pacing?.pace.pausedUntil ?? 0;
  }

  /** Like `pausedUntil`, but 0 while the first probe might yet end the pause. */
  get surelyPausedUntil(): number {
    return this.#pacing?.pace.isUntested ? 0 : this.pausedUntil;
  }

  /** Nearly all requests are being refused, and pacing has not helped. */
  get isHopeless(): boolean {
    return this.#hasGivenUp && this.#refusals >= NEARLY_ALL;
  }

  prefersNewest(waiting: Waiting, now: number): boolean {
    return this.#pacing?.backlog.prefersNewest(waiting, now) ?? false;
  }

  readyAt(attemptsMade: number): number {
    return this.#pacing?.pace.readyAt(attemptsMade) ?? 0;
  }

  /** A call has come to the target. */
  noteArrival(now: number): void {
    if (!this.#pacing) return;
    const { pace, backlog, isTrial, resumedAt } = this.#pacing;
    const growingSince = backlog.noteArrival(this.#countCalls(), pace.rate, now);
    if (growingSince === undefined) return;
    const isLasting = now >= Math.max(growingSince, resumedAt) + BURST_MS;
    if (isTrial || isLasting || pace.strikes > MAX_STRIKES.pilingUp) this.#giveUp(now);
  }

  /** A call has run out of waiting time. */
  noteLoss(now: number): void {
    this.#pacing?.backlog.noteLoss(now);
  }

  admit(now: number, attemptsMade: number): PacerTicket {
    if (this.#pacing?.pace.hasProbeGotThrough(now)) this.#distrustHints(now);
    if (this.#pacing?.pace.isOver(now)) this.#pacing = undefined;
    this.#pacing?.pace.admit(now, attemptsMade);
    this.#pacing?.backlog.noteAdmission();
    const defiesHint = now < this.#hintedUntil - HINT_ROUNDING_MS;
    return { position: this.#requests.add(), sentAt: now, attemptsMade, defiesHint };
  }

  accepted({ defiesHint }: PacerTicket, now: number): void {
    this.#answers.add(now);
    if (defiesHint) this.#distrustHints(now);
  }

  /** Takes a 429. `hintMs` is 0 if the provider named no wait. */
  refused(ticket: PacerTicket, hintMs: number, now: number): void {
    this.#forgetIfCalm(now);
    this.#refusedAt = now;
    const streakEnd = this.#requests.markFailed(ticket.position);
    this.#refusals = this.#requests.failuresUpTo(streakEnd, WINDOW);
    this.#hintedUntil = Math.max(this.#hintedUntil, ticket.sentAt + hintMs);
    this.#pacing ??= this.#beginIfWarranted(ticket, now);
    if (!this.#pacing) return;

    const { pace, isTrial } = this.#pacing;
    pace.refused(ticket.sentAt, hintMs > 0, now);
    this.#pause(this.#pacing, hintMs, now);
    if (pace.strikes > MAX_STRIKES.steady || (isTrial && pace.isAtSlowest)) this.#giveUp(now);
  }

  /** Takes another instance's word that the target is paused. */
  adoptPause(ms: number, now: number): void {
    this.#forgetIfCalm(now);
    if (this.#hasGivenUp || this.#areHintsPersonal) return;
    this.#pacing ??= this.#begin(false, now);
    this.#pause(this.#pacing, ms, now);
  }

  #forgetIfCalm(now: number): void {
    if (now - this.#refusedAt < CALM_MS) return;
    this.#areHintsPersonal = false;
    if (now - this.#gaveUpAt >= REST_MS) this.#hasGivenUp = false;
  }

  #beginIfWarranted({ attemptsMade }: PacerTicket, now: number): Pacing | undefined {
    if (this.#hasGivenUp) return undefined;
    if (this.#refusals >= NEARLY_ALL) return this.#begin(this.#areHintsPersonal, now);
    const isAtRisk = this.#refusals >= MOST && attemptsMade + 1 >= SDK_ATTEMPTS;
    return isAtRisk ? this.#begin(true, now) : undefined;
  }

  #begin(isTrial: boolean, now: number): Pacing {
    return { pace: new Pace(now), backlog: new Backlog(this.#countCalls(), now), isTrial, resumedAt: now };
  }

  #pause(pacing: Pacing, ms: number, now: number): void {
    if (pacing.isTrial) return;
    pacing.pace.pause(ms, this.#answers.at(now), now);
    if (ms > LONGEST_PROBE_GAP_MS) pacing.resumedAt = pacing.pace.pausedUntil;
  }

  #distrustHints(now: number): void {
    this.#areHintsPersonal = true;
    if (!this.#pacing) return;
    this.#pacing.isTrial = true;
    this.#pacing.pace.resume(now);
  }

  #giveUp(now: number): void {
    this.#pacing = undefined;
    this.#hasGivenUp = true;
    this.#gaveUpAt = now;
  }
}
