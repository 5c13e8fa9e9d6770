// Joins requests into runs. A run is all that was tried for one answer: by an SDK, a policy or the app itself.
import type { AttemptId } from "../events.js";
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
const keyOf = ({ runId, number }: AttemptId): string => `${runId} ${number}`;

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

export async function joinRuns(trace: Trace, places: Places): Promise<Joined> {
  const parts = [...trace.policyRuns.values(), ...trace.requests.values()].sort((a, b) => a.time - b.time);
  const groups = new Groups<Request | PolicyRun>();
  const layers = new Map<Request, Layer>();
  const begunAttempts = new Set<string>();
  const madeUpFor = new Set<string>();

  const isLive = (part: Request | PolicyRun): boolean => isRequest(part) && isAnswered(trace, part);

  for (const part of parts) {
    const { within } = part;
    const outer = within && trace.policyRuns.get(within.runId);
    const beginsAttempt = outer && !begunAttempts.has(keyOf(within));
    if (outer) begunAttempts.add(keyOf(within));
    // An attempt that succeeds may have swallowed a later failure, as of a tool. That is a run of its own.
    if (outer && (beginsAttempt || outer.attempts.get(within.number)?.status !== "success"))
      groups.join(part, outer);
    if (!isRequest(part)) continue;

    if (part.previous) groups.join(part, part.previous);
    if (beginsAttempt && within.number > 1) layers.set(part, "policy");
    else if (part.previous) layers.set(part, "sdk");
    if (layers.has(part)) continue;
    for (const fork of part.forks ?? []) {
      const failed = trace.requests.get(fork.after);
      if (
        !failed ||
        madeUpFor.has(fork.after) ||
        groups.of(failed).some(isLive) ||
        !(await places.recovers(fork))
      )
        continue;
      madeUpFor.add(fork.after);
      groups.join(part, failed);
      layers.set(part, "app");
      break;
    }
  }

  const runs = [...new Set(parts.map((part) => groups.of(part)))].map((group) => {
    const inOrder = group.toSorted((a, b) => a.time - b.time);
    return {
      requests: inOrder.filter(isRequest),
      policyRuns: inOrder.filter((part) => !isRequest(part)) as PolicyRun[],
    };
  });
  return { runs, layers };
}
