import {
  addTo,
  isAssigned,
  type CallLike,
  type FunctionNode,
  holderOf,
  isCall,
  keyOf,
  type Node,
  wrapped,
} from "../ast.js";
import { fileOf, isImported, readsOf, type SourceFile, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { resolve } from "./resolve.js";
import { functionsIn } from "./value.js";

function readsOfName(id: Node | null | undefined): Node[] {
  // From outside the declaration, where a parameter of the same name cannot hide it.
  const declaration = id?.parent;
  if (!declaration || id.type !== "Identifier") return [];
  const variable =
    fileOf(id)
      .scopes.getDeclaredVariables(declaration)
      .find(({ name }) => name === id.name) ?? variableOf(id);
  return variable ? readsOf(variable) : [];
}

export function readsOfParameter({ params }: FunctionNode, index: number): Node[] {
  const variable = params[index] && variableOf(params[index]);
  return variable ? readsOf(variable) : [];
}

function findUses(project: Project, fn: FunctionNode): Node[] {
  const parent = holderOf(fn).parent!;
  const uses = readsOfName(fn.id);
  if (parent.type === "VariableDeclarator") return [...uses, ...readsOfName(parent.id)];
  if (parent.type === "MethodDefinition" && parent.kind === "constructor")
    return readsOfName(parent.parent.parent.id);
  const name = keyOf(parent.type === "AssignmentExpression" ? parent.left : parent);
  if (name === undefined || parent.type === "MemberExpression") return uses;
  return [...uses, ...(methodUses(project, fileOf(fn), name).get(fn) ?? [])];
}

/** Grouped once per name, so that many classes with the same method name cost no more than one. */
function methodUses(project: Project, file: SourceFile, name: string): Map<Node, Node[]> {
  const groups = new Map<Node, Node[]>();
  return project.once(methodUses, `${file.path} ${name}`, groups, groups, () => {
    for (const member of file.membersNamed(name)) {
      if (isAssigned(member) || isImported(member.object)) continue;
      for (const target of functionsIn(resolve(project, member))) addTo(groups, target, member);
    }
    return groups;
  });
}

/** Every mention of a named function or method in its own file. */
export function usesOf(project: Project, fn: FunctionNode): Node[] {
  return project.once(usesOf, fn, [], [], () => findUses(project, fn));
}

/** The calls of a function, or the `new` expressions of a constructor, in its own file. */
export function callsOf(project: Project, fn: FunctionNode): CallLike[] {
  return project.once(callsOf, fn, [], [], () =>
    [fn, ...usesOf(project, fn)].flatMap((use) => {
      const self = wrapped(use);
      const call = self.parent;
      return (isCall(call) || call?.type === "NewExpression") && call.callee === self ? [call] : [];
    }),
  );
}
