import { isFunction, type Node, statementsAfter } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { optionOf, soleConstant } from "../../analysis/values/options.js";
import { readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { isPure } from "./effects.js";

function isStream(project: Project, { shape, sdk, node }: LlmCall): boolean {
  if (shape === "helper") return !sdk.isRunnable;
  return shape === "stream" || soleConstant(optionOf(project, node.arguments[0], "stream")) === true;
}

function loopOver(node: Node): Node | undefined {
  const { parent } = node;
  return parent?.type === "ForOfStatement" && parent.await && parent.right === node ? parent : undefined;
}

/** `llm.stream` sends nothing until it is read, so no effect may stand between the call and its loop. */
function isReadNext(declaration: Node, loop: Node): boolean {
  const following = statementsAfter(declaration);
  return (
    following.includes(loop) &&
    following
      .slice(0, following.indexOf(loop))
      .every((node) => isFunction(node) || (node.type === "VariableDeclaration" && isPure(node)))
  );
}

/** If a call's stream is only iterated, right where it is opened: the expression that `llm.stream` replaces. */
export function iteratedStream(project: Project, call: LlmCall): Node | undefined {
  if (!isStream(project, call)) return undefined;
  const opened = call.node.parent.type === "AwaitExpression" ? call.node.parent : call.node;
  if (loopOver(opened)) return opened;
  const { parent } = opened;
  if (
    parent.type !== "VariableDeclarator" ||
    parent.id.typeAnnotation ||
    parent.parent.declarations.length > 1
  )
    return undefined;
  const variable = variableOf(parent.id);
  const [read, ...others] = variable?.references.length === 2 ? readsOf(variable) : [];
  const loop = read && !others.length && loopOver(read);
  return loop && isReadNext(parent.parent, loop) ? opened : undefined;
}
