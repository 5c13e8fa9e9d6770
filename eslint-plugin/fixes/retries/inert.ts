import { isKnownPackage } from "../../sdks/index.js";
import {
  type CallLike,
  closest,
  descendants,
  dottedName,
  followsAwait,
  isCall,
  isFunction,
  isNewPromise,
  keyOf,
  type Node,
  ownCode,
  unwrap,
} from "../../analysis/ast.js";
import { httpCallOf } from "../../analysis/calls/http.js";
import { llmCallOf } from "../../analysis/calls/recognise.js";
import { isReference, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { type External, functionsIn, GLOBAL, isOpaque, type Value } from "../../analysis/values/value.js";
import { isLogging } from "../../analysis/work/logging.js";
import { isWait } from "../../analysis/work/waits.js";
import { changedBy } from "../calls/effects.js";

// Inert code only computes, logs or waits. A function of the project is judged by its body, whatever its name.

const INERT_GLOBAL =
  /^(console|Math|JSON|Date|Number|String|Boolean|Array\.(isArray|from)|Map|Set|Promise|Object\.(keys|values|entries)|parse(Int|Float)|isNaN|(set|clear)Timeout|performance|Abort\w+|URL\w*|Headers|\w*Error)\b/;
/** The methods of strings, lists and responses, whose receivers can seldom be resolved. */
const READS =
  /\.(includes|(starts|ends)With|test|match|to(LowerCase|UpperCase|String|Fixed)|trim|slice|split|join|concat|replace(All)?|map|flatMap|filter|text|json|headers\.get)$/;
/** An import of the project's own that could not be followed. */
const UNREAD_FILE = /^([./~#$]|@\/)/;

/** The project's functions that `node` may run: the one it names, a getter, or those among an object's options. */
function functionsBehind(project: Project, node: Node): Node[] {
  if (!isReference(node) && node.type !== "MemberExpression") return [];
  const values = resolve(project, node);
  const { parent } = node;
  if (parent.type === "MemberExpression" && parent.object === node) {
    const members = values.flatMap((value) => ("node" in value ? ownCode(value.node) : []));
    return members.filter((part) => "kind" in part && part.kind === "get" && keyOf(part) === keyOf(parent));
  }
  const options = values
    .flatMap((value): readonly Node[] =>
      value.kind === "external" ? value.calls : value.kind === "object" ? [value.node] : [],
    )
    .flatMap(ownCode)
    .flatMap((part) => (part.type === "Property" ? resolve(project, part.value) : []));
  return functionsIn([...values, ...options]);
}

/** Whether `test` holds for `node`, or for any part of the project's code that it may run. */
export function reaches(
  project: Project,
  node: Node,
  test: (project: Project, node: Node) => boolean,
): boolean {
  const holdsIn = (fn: Node): boolean =>
    project.once(test, fn, false, true, () => descendants(fn).some((part) => reaches(project, part, test)));
  return test(project, node) || functionsBehind(project, node).some(holdsIn);
}

function isInertExternal(project: Project, call: CallLike, callee: External): boolean {
  const { module, path } = callee;
  if (UNREAD_FILE.test(module)) return false;
  if (READS.test(dottedName(call.callee))) return true;
  if (module === GLOBAL) return INERT_GLOBAL.test(path);
  if (isOpaque(callee)) return settlesPromise(call);
  if (!isCall(call)) return isKnownPackage(module);
  if (module === "zod" || isLogging(call) || isWait(project, call)) return true;
  // Such as `openai("gpt-4o")` or `withJitter(ms)`, but not a request or a method of a client.
  const mayBuild = !followsAwait(call) && !path.includes("().") && isKnownPackage(module);
  return mayBuild && !llmCallOf(project, call) && !httpCallOf(project, call);
}

function settlesPromise({ callee }: CallLike): boolean {
  return isNewPromise(variableOf(callee)?.defs[0]?.node.parent);
}

/** Whether `target` is a variable of the function that changes it, or a list or an object that is made there. */
function isOwn(change: Node, target: Node): boolean {
  const isMember = target.type === "MemberExpression";
  const { name, node } =
    variableOf(isMember && !isCall(change) ? unwrap(target.object) : target)?.defs[0] ?? {};
  if (!name || closest(name, isFunction) !== closest(change, isFunction)) return false;
  const made = node?.type === "VariableDeclarator" && node.id === name && node.init && unwrap(node.init);
  return (!isMember && !isCall(change)) || /^(Array|Object|New)Expression$/.test(made ? made.type : "");
}

/** Whether this one node is not inert. The functions that it names are left to `reaches`. */
export function acts(project: Project, node: Node): boolean {
  const target = changedBy(node);
  if (target) return !isOwn(node, target);
  if (!isCall(node) && node.type !== "NewExpression") return /^(Yield|TaggedTemplate)/.test(node.type);
  const isInert = (callee: Value): boolean =>
    callee.kind === "external"
      ? isInertExternal(project, node, callee)
      : callee.kind === "class"
        ? dottedName(callee.node.superClass ?? callee.node) === "Error"
        : callee.kind === "function";
  const callees = resolve(project, node.callee);
  return !callees.length || !callees.every(isInert);
}
