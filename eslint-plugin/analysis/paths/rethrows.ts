import {
  type Call,
  callOf,
  closest,
  isFunction,
  lastName,
  type Node,
  ownCode,
  statementsAfter,
  unwrap,
} from "../ast.js";
import { variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { usesAnywhere } from "../values/importers.js";
import { resolve } from "../values/resolve.js";
import { functionsIn } from "../values/value.js";
import type { Work } from "../work/work.js";

// Calls that cannot be played, but that may end a retry by throwing its error again.

const MAY_RETHROW = /throw|assert|handle|check|ensure|bail|classif|guard|abort|fail|stop|cancel|exit/i;
/** Only such a parameter is worth a search of the project. */
const FAILURE_HOOK = /retry|fail|error/i;

const isStatement = (node: Node): node is Node => /Statement$|^VariableDeclaration$/.test(node.type);
const isExit = (node: Node | undefined): boolean => /^(Return|Throw)Statement$/.test(node?.type ?? "");

/** Whether the retry is left after `call` in any case, as in `if (isLast) return fail(error)`. */
function leavesAnyway(call: Call, { path: [first] }: Work): boolean {
  const statement = closest(call, isStatement);
  if (!statement || !first || closest(call, isFunction) !== closest(first, isFunction)) return false;
  return isExit(statement) || isExit(statementsAfter(statement)[0]);
}

/** For a call that is given the error: whether its name says that it may throw it. */
export function mayRethrowByName(call: Call, work: Work): boolean {
  return (
    MAY_RETHROW.test(lastName(call.callee)) && call.parent.type !== "IfStatement" && !leavesAnyway(call, work)
  );
}

/** Whether `call` is of a parameter, for which a caller in any file passes a function that throws. */
export function isThrowingHook({ searcher }: Project, call: Call): boolean {
  const definition = variableOf(unwrap(call.callee))?.defs[0];
  if (
    !FAILURE_HOOK.test(lastName(call.callee)) ||
    definition?.type !== "Parameter" ||
    !isFunction(definition.node)
  )
    return false;
  const fn = definition.node;
  const index = fn.params.indexOf(definition.name as never);
  return searcher.once(isThrowingHook, definition, false, false, () =>
    usesAnywhere(searcher, fn)
      .flatMap((use) => functionsIn(resolve(searcher, callOf(use)?.arguments[index])))
      .some((hook) => ownCode(hook.body).some(({ type }) => type === "ThrowStatement")),
  );
}
