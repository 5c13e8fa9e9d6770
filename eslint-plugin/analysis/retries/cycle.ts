import {
  closest,
  descendants,
  isCall,
  isFunction,
  lastName,
  nameOfFunction,
  type Node,
  propertyOf,
} from "../ast.js";
import { FAILURE, OTHER, RESULT, type Scenario } from "../paths/facts.js";
import { TooComplex } from "../paths/machine.js";
import type { Turn } from "../paths/play.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { llmCallsReached } from "../work/reached.js";
import type { Work } from "../work/work.js";
import { spreadOfWaits } from "./randomness.js";
import type { Retry } from "./retry.js";

/** A loop or a recursion that does the same work again after a failure. */
export interface Cycle {
  work: Work;
  /** Absent when it is something more, such as an agent's turns or a poll that survives errors. */
  retry?: Retry;
}

type Play = (scenario: Scenario) => Turn;

export const COUNTER_NAME = /attempt|retr(?!\w*able)|tries/i;
export const PERMANENT_STATUSES = [401, 403, 400];
/** A 4xx that no guard names, to tell an open catch from deliberate handling. */
const CONTROL_STATUS = 418;
const WAITS_FOR_READINESS = /^_?(wait|poll|await|probe|ping|until|eventually)|waitFor|ready|health|alive/i;

/** Gives `undefined` for code that is too large or too deep to be played. */
export function withinLimits<T>(analyse: () => T): T | undefined {
  try {
    return analyse();
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }
}

/** Watching the clock without counting attempts is how code waits for something to appear. */
function isTimedOnly(scope: Node): boolean {
  const code = descendants(scope);
  const counts = code.some(
    (node) =>
      node.type === "UpdateExpression" ||
      (node.type === "AssignmentExpression" && node.operator !== "=") ||
      (node.type === "Identifier" && COUNTER_NAME.test(node.name)),
  );
  return !counts && code.some((node) => isCall(node) && lastName(node.callee) === "now");
}

/** A start-up wait has the form of a retry, but there "failure" only means "not yet". */
function isReadinessProbe(project: Project, scope: Node, { kind, path }: Work): boolean {
  const fn = isFunction(scope) ? scope : closest(scope, isFunction);
  if (kind === "llm") return false;
  if (kind !== "http" && isTimedOnly(scope)) return true;
  if (fn && WAITS_FOR_READINESS.test(nameOfFunction(fn))) return true;
  const [url, options] = path.at(-1)!.arguments;
  return (
    kind === "http" &&
    textsIn(resolve(project, url)).some(
      (text) => /health|ready|ping/.test(text) || (!options && /localhost|127\.0/.test(text)),
    )
  );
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

/** The dependable test for a retry: success leaves, and failure comes round to the same work. */
export function judgeCycle(
  project: Project,
  work: Work,
  play: Play,
  base: Pick<Retry, "node" | "subject"> & { scope: NonNullable<Retry["written"]>["scope"] },
): Cycle | undefined {
  const success = play({ work: "succeeds" });
  const leaves = success.exits.some(
    ({ state, type, isLoopTest }) =>
      state.worked && type !== "throw" && (!isLoopTest || state.control !== OTHER),
  );
  if (success.repeats && !leaves) return undefined;

  const returnsFailures = work.isFetch || (success.machine.readsStatus && work.kind !== "llm");
  const failures = [
    play({ work: "throws" }),
    ...(returnsFailures ? [play({ work: "returns a failure" })] : []),
  ].filter((turn) => turn.repeats);
  const badOutput =
    !failures.length && (work.kind === "llm" || takesPrompt(work))
      ? play({ work: "gives bad output" })
      : undefined;
  const turns = badOutput?.repeats && !success.repeats?.movedOn ? [badOutput] : failures;
  if (!turns.length) return undefined;
  const judgesResult = success.exits.some(({ state }) => state.worked && state.control & RESULT);
  if (success.repeats && (work.kind !== "llm" || success.repeats.movedOn || !judgesResult)) return { work };
  if (isReadinessProbe(project, base.scope, work)) return { work };

  const waits = [...new Set(turns.flatMap(({ machine }) => [...machine.waits]))];
  const mayWait = turns.some(({ machine, repeats }) => machine.mayWaitElsewhere || repeats!.movedOn);
  const isRemote = work.kind !== "other";
  const retry: Retry = {
    node: base.node,
    subject: base.subject,
    isRemote,
    repeatsStatus:
      isRemote && !badOutput
        ? permanentStatusRepeated(play, returnsFailures ? "returns a failure" : "throws")
        : undefined,
    wait: waits.length ? spreadOfWaits(project, waits) : mayWait ? "unknown" : "none",
    isForBadOutput: badOutput !== undefined,
    isUnbounded: turns.every(({ exits }) => !exits.some(({ state }) => state.control & OTHER)),
    llmCalls: () => (badOutput ? [] : llmCallsReached(project, work.path[0]!)),
    written: { scope: base.scope, work, waits, again: success.machine.again },
  };
  return { work, retry };
}
