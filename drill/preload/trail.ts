// By the time that an SDK sends a request, the application is no longer on the stack. So each promise and timer
// remembers the application's lines that made it, or else inherits those of the one whose callback made it.
import { createHook, executionAsyncId, executionAsyncResource } from "node:async_hooks";
import vm from "node:vm";
import type { Origin } from "../events.js";
import { type Frame, frameAt, isSameFunction, siteOf } from "./frames.js";
import { Scope } from "./scope.js";

const MAX_FRAMES = 48;
/** A trail is cut back to this many steps when it has twice as many. */
const KEPT_STEPS = 32;
const MAX_STACK = 8;

/** One synchronous stack on which the application's code has begun something. */
export interface Step {
  id: number;
  /** The application's frames, the innermost first. */
  frames: [Frame, ...Frame[]];
  /** What the innermost has called, if it was not Node itself. */
  calls: "library" | "runtime" | undefined;
  isCalledByLibrary: boolean;
  /** Steps of one turn, after one step, were made in one go. */
  turn: number;
  previous: Step | undefined;
  depth: number;
}

/** An `Error` of our own, so that the application's never has to be changed. */
const Stack = vm.runInNewContext("Error") as ErrorConstructor;
Stack.stackTraceLimit = MAX_FRAMES;
Stack.prepareStackTrace = (_error, sites) => sites;

/** In place of a step: Node is fetching and linking modules. That makes most promises, and runs no code of theirs. */
const LOADING = Symbol("loading");
const latest = new Scope<Step | typeof LOADING>();
let steps = 0;

function shortened(step: Step | undefined, depth = KEPT_STEPS): Step | undefined {
  return step && depth ? { ...step, depth, previous: shortened(step.previous, depth - 1) } : undefined;
}

/** The step of this very stack if the application is on it, and else the one that has led here. */
function stepHere(): Step | typeof LOADING | undefined {
  let previous = latest.value;
  if (previous === LOADING) return LOADING;
  const frames: Frame[] = [];
  let calls: Step["calls"];
  let isCalledByLibrary = false;
  for (const site of new Stack().stack as unknown as NodeJS.CallSite[]) {
    if (site.isAsync()) break;
    const frame = frameAt(site);
    if (frame === "loader") return LOADING;
    if (frame === "neutral") continue;
    // The task that a queue starts has nothing to do with the one that has just ended.
    // So a request that has waited for LangChain's `maxConcurrency` has no line, and goes by its model.
    if (frame === "queue") previous = undefined;
    else if (typeof frame === "object") frames.push(frame);
    else if (!frames.length && calls !== "library") calls = frame;
    isCalledByLibrary = typeof frame !== "object";
  }
  if (!frames.length) return previous;
  if (previous && previous.depth >= 2 * KEPT_STEPS) previous = shortened(previous);
  const [turn, depth] = [executionAsyncId(), (previous?.depth ?? 0) + 1];
  return { id: ++steps, frames: frames as Step["frames"], calls, isCalledByLibrary, turn, previous, depth };
}

export function currentStep(): Step | undefined {
  const step = stepHere();
  return step === LOADING ? undefined : step;
}

/** Makes a call as if `step` had led to it. */
export function after<T>(step: Step | undefined, call: () => T): T {
  return latest.run(step, call);
}

/** While a hook is on, Node gives each promise two ids, which a test's `toEqual` would compare. */
function hideIds(promise: object): void {
  for (const id of Object.getOwnPropertySymbols(promise))
    Object.defineProperty(promise, id, { enumerable: false });
}

export function followTrails(): void {
  function init(_id: number, type: string, triggerId: number, resource: object): void {
    try {
      Scope.handOn(executionAsyncResource(), resource);
      if (latest.value === LOADING) return;
      if (type === "PROMISE") hideIds(resource);
      // Reading the stack is slow, and of promises only one that follows another runs code of its own.
      if (type !== "PROMISE" || triggerId !== executionAsyncId()) latest.setFor(resource, stepHere());
    } catch {
      // As when the stack is full. Node would end the process.
    }
  }
  createHook({ init }).enable();
}

/** The step, and those before it. */
export function trailOf(step: Step | undefined): Step[] {
  const trail = [];
  for (; step; step = step.previous) trail.push(step);
  return trail;
}

/** The frames that wait for a step: its own, those that called its function before an `await`, and so on. */
function stackOf({ frames, previous, isCalledByLibrary }: Step): Frame[] {
  if (!previous) return frames;
  if (isCalledByLibrary) return previous.calls ? [...frames, ...stackOf(previous)] : frames;
  return isSameFunction(frames.at(-1)!, previous.frames[0])
    ? [...frames, ...stackOf(previous).slice(1)]
    : frames;
}

export function originAt(step: Step | undefined): Origin {
  return {
    stack: step ? stackOf(step).slice(0, MAX_STACK).map(siteOf) : [],
    isThroughLibrary: !step || step.calls === "library",
  };
}
