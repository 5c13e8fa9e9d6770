// Where the trails of two requests part, if the later one has waited for the earlier.
import { type Frame, isSameFunction } from "./frames.js";
import type { Step } from "./trail.js";

/** If `wait` is the `await` or the `catch()` that waited for what `start` began: the frame in which it was begun. */
function waitedAt(wait: Step, start: Step, isRequest: boolean): Frame | undefined {
  const [own, caller] = wait.frames;
  const index = start.frames.findIndex(
    (frame, at) => isSameFunction(frame, own) && start.frames[at + 1] === caller,
  );
  // Otherwise both are `await`s, of two calls of one function that go on side by side.
  return index > 0 || start.calls || isRequest ? start.frames[index] : undefined;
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

/** The places at which one function has waited and gone on. Only the source can tell why it did. */
export function forkOf(earlier: Step[], later: Step[]): [from: Frame, to: Frame] | undefined {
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
