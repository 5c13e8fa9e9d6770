import path from "node:path";
import {
  type Call,
  callOf,
  chainedCall,
  closest,
  contains,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  lastName,
  type Loop,
  nameOfFunction,
  type Node,
  wrapped,
} from "../ast.js";
import { llmCallOf } from "../calls/recognise.js";
import { isDeclaredIn, readsOf, variableOf, writesOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { isRun, policyOf } from "../retries/policies.js";
import { optionOf } from "../values/options.js";
import { usesOf } from "../values/uses.js";

const TEST_FILE = /\.(test|spec|bench)\.\w+$|(^|[\\/])(tests?|__tests__|e2e)[\\/]/;
/** Names that are given to what a program does once. */
const ONE_OFF_NAME = /^(constructor|main|run|cli|start|bootstrap|(init|setup|warm)\w*)$/;
/** Functions that call their callback for each request, message or item. */
const CALLS_OFTEN =
  /^(get|post|put|patch|delete|all|use|on|serve|createServer|addEventListener|onRequest|onCall|query|mutation|map|flatMap|forEach|(define)?[eE]ventHandler)$/;

/** The nearest code round `node` that may run several times. */
function repeatedPartOf(node: Node): FunctionNode | Loop | undefined {
  return closest(
    node,
    (up): up is FunctionNode | Loop => isFunction(up) || (isLoop(up) && contains(up.body, node)),
  );
}

/** Whether a function, or a mention of one, is handed to code that is not known to call it again and again. */
function isHandedToStranger(node: Node): boolean {
  const { parent } = wrapped(node);
  const isArgument = (isCall(parent) || parent?.type === "NewExpression") && !callOf(node);
  return isArgument && !CALLS_OFTEN.test(lastName(parent.callee));
}

function mayRunOnce(project: Project, fn: FunctionNode): boolean {
  return project.once(mayRunOnce, fn, false, true, () => {
    if (ONE_OFF_NAME.test(nameOfFunction(fn)) || isHandedToStranger(fn)) return true;
    const [use, other] = callOf(fn) ? [fn] : usesOf(project, fn);
    if (!use || other) return false;
    if (!callOf(use)) return isHandedToStranger(use);
    // `cached ??= load()` calls once, however often it is reached.
    const { parent } = wrapped(callOf(use)!);
    const holder = parent?.type === "AwaitExpression" ? parent.parent : parent;
    if (holder?.type === "AssignmentExpression") return true;
    const caller = repeatedPartOf(use);
    return !caller || (isFunction(caller) && mayRunOnce(project, caller));
  });
}

/** The places where a new policy is used. Absent if it is kept in anything but a local variable. */
function usesOfPolicy(made: Call): Node[] | undefined {
  const { parent } = wrapped(made);
  if (parent?.type !== "VariableDeclarator") return [made];
  const variable = variableOf(parent.id);
  return variable && !writesOf(variable).length ? readsOf(variable) : undefined;
}

/** Whether the use serves one call to a model: a run, or middleware that is written inside the call. */
function servesOneCall(project: Project, use: Node): boolean {
  const run = chainedCall(use);
  if (run) return isRun(project, run);
  const middleware = wrapped(use).parent;
  if (!isCall(middleware) || lastName(middleware.callee) !== "policyMiddleware") return false;
  const wrap = closest(middleware, isCall);
  const call = wrap && closest(wrap, isCall);
  return call !== undefined && llmCallOf(project, call) !== undefined;
}

function isMadePerCall(project: Project, made: Call): boolean {
  const scope = repeatedPartOf(made);
  if (!scope || TEST_FILE.test(path.relative(project.cwd, project.absolutePath))) return false;
  // A function that loads the package itself is most likely wrapped round a whole script.
  if (isDeclaredIn(scope, made.callee)) return false;
  // Policies with a store share their health through that.
  if (optionOf(project, made.arguments[0], "health").length) return false;
  const uses = usesOfPolicy(made) ?? [];
  // A use in a loop or a closure shares the policy between many runs, as a batch or a factory does.
  const isLocal = (use: Node): boolean => repeatedPartOf(use) === scope && servesOneCall(project, use);
  return uses.length > 0 && uses.every(isLocal) && (isLoop(scope) || !mayRunOnce(project, scope));
}

/** The calls of `policy` that are made anew each time that a function or a loop's body runs, and dropped after it. */
export function policiesMadePerCall(project: Project): Call[] {
  return project.file.calls.filter(
    (call) =>
      lastName(call.callee) === "policy" &&
      policyOf(project, call)?.calls[0] === call &&
      isMadePerCall(project, call),
  );
}
