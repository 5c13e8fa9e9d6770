// By the time that an SDK sends a request, the application is no longer on the stack. So each promise and timer
// remembers the application's lines that made it, or else inherits those of the one whose callback made it.
import { createHook, executionAsyncId, executionAsyncResource } from "node:async_hooks";
import vm from "node:vm";
import type { Origin } from "../events.js";
import { type Frame, frameAt, isSameFunction, siteOf } from "./frames.js";

const MAX_FRAMES = 24;
/** A trail is cut back to this many steps when it has twice as many. */
const KEPT_STEPS = 32;
const MAX_STACK = 8;

/** One synchronous stack on which the application's code has begun something. */
export interface Step {
  id: number;
  /** The application's frames, the innermost first. */
  frames: [Frame, ...Frame[]];
  callsLibrary: boolean;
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

const STEP = Symbol("step");
/** In place of a step: Node is fetching and linking modules. That makes most promises, and runs no code of theirs. */
const LOADING = Symbol("loading");
type Resource = { [STEP]?: Step | typeof LOADING };

let steps = 0;

function shortened(step: Step | undefined, depth = KEPT_STEPS): Step | undefined {
  return step && depth ? { ...step, depth, previous: shortened(step.previous, depth - 1) } : undefined;
}

function isLoadingModule(site: NodeJS.CallSite): boolean {
  return site.isConstructor() && site.getFileName() === "node:internal/modules/esm/module_job";
}

function stepAfter(previous: Step | undefined): Resource[typeof STEP] {
  const frames: Frame[] = [];
  let [callsLibrary, isCalledByLibrary] = [false, false];
  for (const site of new Stack().stack as unknown as NodeJS.CallSite[]) {
    if (site.isAsync()) break;
    const frame = frameAt(site);
    if (frame === "neutral" && isLoadingModule(site)) return LOADING;
    if (frame === "neutral") continue;
    if (frame !== "library") frames.push(frame);
    else if (!frames.length) callsLibrary = true;
    isCalledByLibrary = frame === "library";
  }
  if (!frames.length) return previous;
  if (previous && previous.depth >= 2 * KEPT_STEPS) previous = shortened(previous);
  return {
    id: ++steps,
    frames: frames as Step["frames"],
    callsLibrary,
    isCalledByLibrary,
    turn: executionAsyncId(),
    previous,
    depth: (previous?.depth ?? 0) + 1,
  };
}

/** The latest step on the way here: this very stack, if the application is on it. */
export function currentStep(): Step | undefined {
  const inherited = (executionAsyncResource() as Resource)[STEP];
  const step = inherited === LOADING ? inherited : stepAfter(inherited);
  return step === LOADING ? undefined : step;
}

export function followTrails(): void {
  function init(_id: number, type: string, triggerId: number, resource: Resource): void {
    const inherited = (executionAsyncResource() as Resource)[STEP];
    // Reading the stack is slow, and only a promise that follows another runs code of its own.
    const runsNoCode = type === "PROMISE" && triggerId === executionAsyncId();
    try {
      resource[STEP] = runsNoCode || inherited === LOADING ? inherited : stepAfter(inherited);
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
function stackOf(step: Step): Frame[] {
  const { frames, previous, isCalledByLibrary } = step;
  if (!previous) return frames;
  if (isSameFunction(frames.at(-1)!, previous.frames[0]) && !isCalledByLibrary)
    return [...frames, ...stackOf(previous).slice(1)];
  return isCalledByLibrary && previous.callsLibrary ? [...frames, ...stackOf(previous)] : frames;
}

export function originAt(step: Step | undefined): Origin {
  return {
    stack: step ? stackOf(step).slice(0, MAX_STACK).map(siteOf) : [],
    isThroughLibrary: step?.callsLibrary ?? true,
  };
}
