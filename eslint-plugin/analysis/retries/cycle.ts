import { type Call, type FunctionNode, type Loop, propertyOf } from "../ast.js";
import { TooComplex } from "../budget.js";
import { FAILURE, OTHER, RESULT, type Scenario } from "../paths/facts.js";
import type { Turn } from "../paths/play.js";
import type { Project } from "../project.js";
import { llmCallsReached } from "../work/reached.js";
import type { Work } from "../work/work.js";
import { spreadOfWaits } from "./randomness.js";
import type { Retry } from "./retry.js";
import {
  backsOff,
  countsAttempts,
  countsFailures,
  hasAttemptsInHead,
  hasFreshInput,
  isNamedRetry,
  isReadinessProbe,
  saysItRetries,
} from "./signs.js";

/** A loop or a recursion that does the same work again after a failure. */
export interface Cycle {
  work: Work;
  /** Absent when it is something more, such as an agent's turns or a poll that survives errors. */
  retry?: Retry;
  /** It could not be played, so it may or may not be a retry. */
  isTooComplex?: boolean;
}

type Play = (scenario: Scenario) => Turn;
/** The loop or the function, and where and how a report names it. */
type Place = Pick<Retry, "node" | "subject"> & {
  scope: Loop | FunctionNode;
  /** For work in steps: after a failure, the same step comes again rather than the next. */
  keepsItsPlace?: boolean;
};

export const PERMANENT_STATUSES = [401, 403, 400];
/** A 4xx that no guard names, to tell an open catch from deliberate handling. */
const CONTROL_STATUS = 418;

/** Gives `undefined` for code that is too large or too deep to be played. */
export function withinLimits<T>(analyse: () => T): T | undefined {
  try {
    return analyse();
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }
}

/** A call that we cannot trace to an SDK, but that is plainly given a model's request. */
function takesPrompt({ path: [call] }: Work): boolean {
  return (
    propertyOf(call!.arguments[0], "messages") !== undefined &&
    ["model", "modelId"].some((name) => propertyOf(call!.arguments[0], name))
  );
}

function certainlyRepeats({ repeats, exits }: Turn): boolean {
  return repeats !== undefined && !exits.some(({ state }) => state.worked && state.control & FAILURE);
}

function permanentStatusRepeated(play: Play, work: Scenario["work"]): number | undefined {
  const repeatsAnything = certainlyRepeats(play({ work, status: CONTROL_STATUS }));
  return PERMANENT_STATUSES.find((status) => {
    const turn = play({ work, status });
    // Renewing a token on a 401 and trying again is not a blind repeat.
    return certainlyRepeats(turn) && (repeatsAnything || !turn.repeats!.movedOn);
  });
}

function waitsIn(turns: Turn[]): Call[] {
  return [...new Set(turns.flatMap(({ machine }) => [...machine.waits]))];
}

/** Where a success can go round too: whether that is to ask again for a better answer, and not for the next thing. */
function asksAgain({ exits, repeats }: Turn, work: Work, { scope }: Place): boolean {
  if (!exits.some(({ state }) => state.worked && state.control & RESULT)) return false;
  if (work.kind !== "llm")
    return isNamedRetry(scope) ? countsAttempts(scope) : hasAttemptsInHead(scope) && saysItRetries(scope);
  return hasAttemptsInHead(scope) || !(repeats!.movedOn || hasFreshInput(scope, work));
}

/** Paging or an agent's turns, where a failed step is counted, waited for and taken again. Only its wait is judged. */
function resumption(
  project: Project,
  work: Work,
  success: Turn,
  failures: Turn[],
  place: Place,
): Retry | undefined {
  const { node, subject, scope } = place;
  const waits = waitsIn(failures).filter((wait) => !success.machine.waits.has(wait));
  if (
    !place.keepsItsPlace ||
    !waits.length ||
    !countsFailures(scope) ||
    isReadinessProbe(project, scope, work)
  )
    return undefined;
  return {
    node,
    subject,
    isRemote: work.kind !== "other",
    wait: spreadOfWaits(project, waits),
    llmCalls: () => [],
    written: { scope, work, waits, again: success.machine.again },
  };
}

/** Whether the code takes a returned value for a failure. A poll may look at `success` too, so more must speak for it. */
function readsFailures({ machine }: Turn, work: Work, { scope }: Place): boolean {
  if (work.isFetch) return true;
  if (work.kind === "llm") return false;
  return (
    machine.readsStatus ||
    (machine.readsOutcome && (backsOff(scope) || isNamedRetry(scope) || saysItRetries(scope)))
  );
}

/** The dependable test for a retry: success leaves, and failure comes round to the same work. */
export function judgeCycle(project: Project, work: Work, play: Play, base: Place): Cycle | undefined {
  const judged = withinLimits(() => ({ cycle: playCycle(project, work, play, base) }));
  return judged ? judged.cycle : { work, isTooComplex: true };
}

function playCycle(project: Project, work: Work, play: Play, base: Place): Cycle | undefined {
  const success = play({ work: "succeeds" });
  const leaves = success.exits.some(
    ({ state, type, isLoopTest }) =>
      state.worked && type !== "throw" && (!isLoopTest || state.control !== OTHER),
  );
  const returnsFailures = readsFailures(success, work, base);
  const failures = [
    play({ work: "throws" }),
    ...(returnsFailures ? [play({ work: "returns a failure" })] : []),
  ].filter((turn) => turn.repeats);
  if (success.repeats && !(leaves && asksAgain(success, work, base))) {
    const retry = resumption(project, work, success, failures, base);
    return retry || (leaves && failures.length) ? { work, retry } : undefined;
  }

  const badOutput =
    !failures.length && (work.kind === "llm" || takesPrompt(work) || success.repeats)
      ? play({ work: "gives bad output" })
      : undefined;
  const turns = badOutput?.repeats && !success.repeats?.movedOn ? [badOutput] : failures;
  if (!turns.length) return undefined;
  if (isReadinessProbe(project, base.scope, work)) return { work };

  // A Result has no status, so it cannot be said which failures it stands for.
  const hasStatus = work.isFetch || (returnsFailures && success.machine.readsStatus);
  const waits = waitsIn(turns);
  const mayWait = turns.some(({ machine, repeats }) => machine.mayWaitElsewhere || repeats!.movedOn);
  const isRemote = work.kind !== "other";
  const retry: Retry = {
    node: base.node,
    subject: base.subject,
    isRemote,
    repeatsStatus:
      isRemote && !badOutput
        ? permanentStatusRepeated(play, hasStatus ? "returns a failure" : "throws")
        : undefined,
    wait: waits.length ? spreadOfWaits(project, waits) : mayWait ? "unknown" : "none",
    isForBadOutput: badOutput !== undefined,
    isUnbounded: turns.every(({ exits }) => !exits.some(({ state }) => state.control & OTHER)),
    llmCalls: () => (badOutput ? [] : llmCallsReached(project, work.path[0]!)),
    written: { scope: base.scope, work, waits, again: success.machine.again },
  };
  return { work, retry };
}
