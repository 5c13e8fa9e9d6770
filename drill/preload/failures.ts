// Which failed request a new one makes up for. Prompts are compared here, in memory, and go no further.
import type { Fork, RequestEvent } from "../events.js";
import { type Frame, isSameFunction, siteOf } from "./frames.js";
import { type Step, trailOf } from "./trail.js";

const MAX_FAILURES = 2000;
const MAX_FORKS = 3;
/** A shorter text may be part of another by chance. */
const LEAST_PART = 12;

export interface Sent {
  id: string;
  prompt: string;
  /** The step that began it. */
  step: Step | undefined;
}

/** A fallback often puts the system prompt and the question together, and a retry may shorten them. */
function isAlike(one: string, other: string): boolean {
  const [short, long] = one.length < other.length ? [one, other] : [other, one];
  return short === long || (short.length >= LEAST_PART && long.includes(short));
}

/** If `wait` is the `await` or the `catch()` that waited for what `start` began: the frame in which it was begun. */
function waitedAt(wait: Step, start: Step, isRequest: boolean): Frame | undefined {
  const [own, caller] = wait.frames;
  const index = start.frames.findIndex(
    (frame, at) => isSameFunction(frame, own) && start.frames[at + 1] === caller,
  );
  // Otherwise both are `await`s, of two calls of one function that go on side by side.
  return index > 0 || start.callsLibrary || isRequest ? start.frames[index] : undefined;
}

/** The last place of the function that has waited, on the way through the steps that follow. */
function wentOnAt({ frames: [waited] }: Step, following: Step[]): Frame {
  let last = waited;
  for (const { frames } of following) {
    if (!isSameFunction(frames.at(-1)!, waited)) break;
    last = frames.at(-1)!;
    // It has called another function, and the steps from here on are that one's.
    if (frames.length > 1) break;
  }
  return last;
}

/** Where two trails part, if the later one has waited for the earlier. Only the source can tell why it went on. */
function forkOf(earlier: Step[], later: Step[]): [from: Frame, to: Frame] | undefined {
  for (const [index, step] of later.entries()) {
    // A library has called back twice, as a retry's does.
    if (earlier.some(({ id }) => id === step.id)) return [step.frames[0], step.frames[0]];
    const start = earlier.find(
      ({ turn, previous }) => turn === step.turn && previous?.id === step.previous?.id,
    );
    if (!start) continue;
    const from = index > 0 && waitedAt(step, start, start === earlier[0]);
    return from ? [from, wentOnAt(step, later.slice(0, index).reverse())] : undefined;
  }
  return undefined;
}

/** The latest requests that got no answer. */
export class Failures<S extends Sent> {
  readonly #latest: S[] = [];

  add(failed: S): void {
    if (this.#latest.push(failed) > MAX_FAILURES) this.#latest.shift();
  }

  /** Takes out the failure that a library is sending again. An SDK's word serves where its trail cannot be told. */
  takeRepeated({ prompt, step }: Sent, isRetry: boolean): S | undefined {
    let index = this.#latest.findIndex((failed) => failed.step?.id === step?.id && failed.prompt === prompt);
    if (index < 0 && isRetry) index = this.#latest.findLastIndex((failed) => failed.prompt === prompt);
    return index < 0 ? undefined : this.#latest.splice(index, 1)[0];
  }

  forksTo({ prompt, step }: Sent): RequestEvent["forks"] {
    const forks: Fork[] = [];
    const trail = trailOf(step);
    for (const failed of this.#latest.toReversed()) {
      const fork = isAlike(failed.prompt, prompt) && forkOf(trailOf(failed.step), trail);
      if (fork && forks.push({ after: failed.id, from: siteOf(fork[0]), to: siteOf(fork[1]) }) === MAX_FORKS)
        break;
    }
    return forks.length ? forks : undefined;
  }
}
