import { lastName, type Node, type NodeOf, propertyOf, wrapped } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import type { Project } from "../../analysis/project.js";
import { optionOf, soleConstant } from "../../analysis/values/options.js";
import { resolve, returnedBy } from "../../analysis/values/resolve.js";
import { isNullish, type Value } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { additionsTo } from "./mutations.js";

export const RUNS_TOOLS = "it runs tools, and a retry of the whole call would run them again";
export const MAY_RUN_TOOLS = "it may run tools, and a retry of the whole call would run them again";

type ToolKind = "declared" | "callable" | "unseen";

/** All that a list which is written out comes to hold, if that can be seen. */
function itemsOf(list: NodeOf<"ArrayExpression">): (Node | null)[] | undefined {
  const { parent } = wrapped(list);
  // An empty list that has no name of its own is there to be filled by way of some other name.
  const added =
    parent?.type === "VariableDeclarator" ? additionsTo(parent.id) : list.elements.length ? [] : undefined;
  return added && [...list.elements, ...added];
}

function kindsOf(project: Project, value: Value): ToolKind[] {
  const kindsIn = (key: Node, values: Value[]): ToolKind[] =>
    project.once(kindsOf, key, [], ["unseen"], () => values.flatMap((item) => kindsOf(project, item)));
  if (isNullish(value)) return [];
  if (value.kind === "array") {
    const items = itemsOf(value.node)?.map((item) => (item?.type === "SpreadElement" ? item.argument : item));
    return items
      ? kindsIn(
          value.node,
          items.flatMap((item) => resolve(project, item)),
        )
      : ["unseen"];
  }
  if (value.kind === "external") {
    const made = value.path.endsWith("()") ? value.calls.at(-1) : undefined;
    const mapped =
      made && lastName(made.callee) === "map" ? returnedBy(project, resolve(project, made.arguments[0])) : [];
    if (mapped.length) return kindsIn(made!, mapped);
    return [/mcpToTool\(\)$|^CallableTool/.test(value.path) ? "callable" : "unseen"];
  }
  if (value.kind !== "object") return ["unseen"];
  if (propertyOf(value.node, "callTool")) return ["callable"];
  return [value.node.properties.some(({ type }) => type === "SpreadElement") ? "unseen" : "declared"];
}

/** Google's SDK runs any tool that has a `callTool` method, between requests of its own. */
export function checkCallableTools(draft: Draft, { sdk, node, origins }: LlmCall): void {
  if (!sdk.callableTools) return;
  const { project } = draft.analysis;
  const { list, offSwitch } = sdk.callableTools;
  // A chat has the tools that it was created with.
  const chats = origins.filter(({ type }) => type === "CallExpression");
  const kinds = [node, ...chats]
    .map(({ arguments: [request] }) => request)
    .filter((request) => soleConstant(optionOf(project, request, offSwitch)) !== true)
    .flatMap((request) => optionOf(project, request, list))
    .flatMap((value) => kindsOf(project, value));
  if (kinds.includes("callable")) throw new Unsafe(RUNS_TOOLS);
  if (kinds.includes("unseen") || (sdk.keepsTools && !chats.length))
    draft.check("it has no callable tools, which a retry would run again");
}
