// Joins requests into runs. A run is all that was tried for one answer: by an SDK, a policy or the app itself.
import type { AttemptId, Fork } from "../events.js";
import { hasAnswer, type PolicyRun, type Request, type Trace } from "../trace.js";
import type { Places } from "./sources.js";

/** Whose retry or fallback a request is. */
export type Layer = "sdk" | "policy" | "app";

export interface Run {
  /** In the order in which they began. */
  requests: Request[];
  policyRuns: PolicyRun[];
}

export interface Joined {
  runs: Run[];
  layers: Map<Request, Layer>;
  /** The failed requests that the app has sent another in place of. */
  replaced: Set<Request>;
}

/** Disjoint sets. */
class Groups<T> {
  readonly #groupOf = new Map<T, T[]>();

  of(member: T): T[] {
    if (!this.#groupOf.has(member)) this.#groupOf.set(member, [member]);
    return this.#groupOf.get(member)!;
  }

  join(one: T, other: T): void {
    const [small, large] = [this.of(one), this.of(other)].sort((a, b) => a.length - b.length) as [T[], T[]];
    if (small !== large) for (const member of small) this.#groupOf.set(member, (large.push(member), large));
  }
}

const isRequest = (part: Request | PolicyRun): part is Request => "target" in part;
export const keyOf = ({ runId, number }: AttemptId): string => `${runId} ${number}`;

/** The policy has turned down or cancelled whatever came of this attempt. */
export function isDiscarded(trace: Trace, within: AttemptId | undefined): boolean {
  const run = within && trace.policyRuns.get(within.runId);
  const attempt = run && run.attempts.get(within.number);
  return (
    Boolean(run) &&
    (attempt?.status === "failed" || attempt?.reason === "outrun" || isDiscarded(trace, run!.within))
  );
}

/** It got an answer, which no policy has turned down. */
export function isAnswered(trace: Trace, request: Request): boolean {
  return hasAnswer(request) && !isDiscarded(trace, request.within);
}

class Joiner {
  readonly groups = new Groups<Request | PolicyRun>();
  readonly layers = new Map<Request, Layer>();
  readonly replaced = new Set<Request>();
  readonly #begunAttempts = new Set<string>();
  /** The app's own retries and fallbacks, by the line that has begun each, and by its whole stack. */
  readonly #fallbacks = new Map<string, Request>();

  constructor(
    readonly trace: Trace,
    readonly places: Places,
  ) {}

  /** Says whether it is the first thing in a policy's retry or fallback. */
  joinPolicy(part: Request | PolicyRun): boolean {
    const { within } = part;
    const outer = within && this.trace.policyRuns.get(within.runId);
    if (!outer) return false;
    const isFirst = !this.#begunAttempts.has(keyOf(within));
    this.#begunAttempts.add(keyOf(within));
    // An attempt that succeeds may have swallowed a later failure, as of a tool. That is a run of its own.
    if (isFirst || outer.attempts.get(within.number)?.status !== "success") this.groups.join(part, outer);
    return isFirst && within.number > 1;
  }

  async add(request: Request): Promise<void> {
    const { previous } = request;
    const isPolicys = this.joinPolicy(request);
    if (previous) this.groups.join(request, previous);
    if (isPolicys || previous) this.layers.set(request, isPolicys ? "policy" : "sdk");
    else if (!(await this.#joinFailure(request))) this.#joinFallback(request);
  }

  /** The failures that the source shows it to follow from. */
  async #causesOf({ forks = [], resembles = [], stack }: Request): Promise<Pick<Fork, "after" | "to">[]> {
    const causes = [];
    for (const fork of forks) if (await this.places.recovers(fork)) causes.push(fork);
    if (causes.length || !resembles.length) return causes;
    // A queue or a promise that is kept for later breaks the trail. A `catch` is there for some failure all the same.
    for (const to of stack)
      if (await this.places.recovers({ to })) return resembles.map((after) => ({ after, to }));
    return [];
  }

  /** Joins it to the failed request that the app's own code has sent it in place of, if there is one. */
  async #joinFailure(request: Request): Promise<boolean> {
    for (const { after, to } of await this.#causesOf(request)) {
      const failed = this.trace.requests.get(after);
      if (!failed || !this.#isOpen(failed)) continue;
      this.groups.join(request, failed);
      this.layers.set(request, "app");
      for (const place of [to, request.stack]) this.#fallbacks.set(JSON.stringify(place), request);
      // A library may go on with a request that the app has given up.
      for (let given: Request | undefined = failed; given; given = given.next) this.replaced.add(given);
      return true;
    }
    return false;
  }

  /** An agent that stands in for a call has not answered if one of its later steps really fails. */
  #joinFallback(request: Request): void {
    if (request.hit || request.end?.result.status !== "failed") return;
    const places = [request.stack, ...request.stack];
    const fallback = places.map((place) => this.#fallbacks.get(JSON.stringify(place))).find(Boolean);
    if (fallback) this.groups.join(request, fallback);
  }

  #isOpen(failed: Request): boolean {
    const hasAnswered = (part: Request | PolicyRun): boolean =>
      isRequest(part) && isAnswered(this.trace, part);
    return !this.replaced.has(failed) && !this.groups.of(failed).some(hasAnswered);
  }
}

export async function joinRuns(trace: Trace, places: Places): Promise<Joined> {
  const byTime = (a: { time: number }, b: { time: number }): number => a.time - b.time;
  const parts = [...trace.policyRuns.values(), ...trace.requests.values()].sort(byTime);
  const joiner = new Joiner(trace, places);
  for (const part of parts) {
    if (isRequest(part)) await joiner.add(part);
    else joiner.joinPolicy(part);
  }
  const { groups, layers, replaced } = joiner;
  const runs = [...new Set(parts.map((part) => groups.of(part)))].map((group) => ({
    requests: group.filter(isRequest).sort(byTime),
    policyRuns: (group.filter((part) => !isRequest(part)) as PolicyRun[]).sort(byTime),
  }));
  return { runs, layers, replaced };
}
