import {
  type Call,
  callOf,
  closest,
  dottedName,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  receiverOf,
  wrapped,
} from "../ast.js";
import { fileOf, readsOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { usesAnywhere, variableUsesElsewhere } from "./importers.js";
import { resolve } from "./resolve.js";
import { readsOfParameter } from "./uses.js";
import { functionsIn } from "./value.js";

const HOLDS = /^(Property|SpreadElement|(Object|Array|Conditional|Logical|Member)Expression)$/;
const KEEPS_ITEMS = /^(filter|find|get|at|slice|concat|sort|toSorted|values|entries|freeze)$/;

/** The reads of what `node` is put in: by a declaration, a loop, an assignment or a `push`. */
export function readsOfHolder(project: Project, node: Node): Node[] {
  const parent = node.parent!;
  const isAdded =
    isCall(parent) && parent.callee !== node && /^(push|unshift|set)$/.test(lastName(parent.callee));
  const target = isAdded
    ? receiverOf(parent)
    : "right" in parent && /Assignment|ForOf/.test(parent.type)
      ? parent.left
      : parent;
  if (!target || target === node) return [];
  const holders = target.type.startsWith("VariableDeclarat")
    ? fileOf(node).scopes.getDeclaredVariables(target)
    : [variableOf(target) ?? []].flat();
  return holders.flatMap((holder) => [...readsOf(holder), ...variableUsesElsewhere(project, holder)]);
}

/** The calls that take a function out of the table or the list that `start` puts it in. */
function callsThroughTable(project: Project, start: Node): Call[] {
  const { parent: entry } = wrapped(start);
  const key = entry?.type === "Property" ? keyOf(entry) : undefined;
  const calls: Call[] = [];
  const held = new Set([start]);
  for (const node of held) {
    const self = wrapped(node);
    const parent = self.parent!;
    const next = readsOfHolder(project, self);
    const isTable = self.type === "ArrayExpression" || (self.type === "Identifier" && node !== start);
    if (HOLDS.test(parent.type) || (isCall(parent) && KEEPS_ITEMS.test(lastName(parent.callee))))
      next.push(parent);
    else if (callOf(node)) {
      if (node.type !== "MemberExpression" || (keyOf(node) ?? key) === key) calls.push(callOf(node)!);
    } else if (isTable && isCall(parent)) {
      const index = parent.arguments.indexOf(self as never);
      next.push(...functionsIn(resolve(project, parent.callee)).flatMap((fn) => readsOfParameter(fn, index)));
    } else if (isTable && /^(ReturnStatement|ArrowFunctionExpression)$/.test(parent.type)) {
      next.push(...usesAnywhere(project, closest(self, isFunction)).flatMap((use) => callOf(use) ?? []));
    }
    for (const holder of next) held.add(holder);
  }
  return calls;
}

/** `uses` of a function, with each that only puts it in a table or exports it replaced by the calls that follow. */
export function throughTables(project: Project, uses: Node[]): Node[] {
  return uses.flatMap((use) => {
    const holder = use.parent!.type === "Property" ? use.parent!.parent! : use;
    const { parent } = holder;
    if (parent?.type === "AssignmentExpression" && /^(module\.)?exports\b/.test(dottedName(parent.left)))
      return [];
    const calls = callOf(use) ? [] : callsThroughTable(project, use);
    return calls.length ? calls : isFunction(use) ? [] : use;
  });
}
