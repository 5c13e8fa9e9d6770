import { MCP_TOOLS, TAKES_TOOL_CODE, TOOL_CODE_FIELDS } from "../../sdks/tools.js";
import { type Node, type NodeOf, propertyOf } from "../ast.js";
import { variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { memberOf } from "../values/members.js";
import { resolve } from "../values/resolve.js";
import {
  type External,
  externalsIn,
  functionsIn,
  GLOBAL,
  isOpaque,
  PARAMETER,
  type Value,
} from "../values/value.js";

// A tool that comes with its code is run by the SDK. One that is only declared is handed back to the caller.

/** Whether there are values, and `test` holds for whichever of them is the real one. */
export function allAre(values: Value[], test: (value: Value) => boolean): boolean {
  return values.length > 0 && values.every(test);
}

function hasCodeIn(project: Project, tool: Value & { kind: "object" }, field: string): boolean {
  return allAre(memberOf(project, [tool], field), (value) => {
    if (value.kind === "function") return true;
    if (field === "function") return value.kind === "object" && comesWithCode(project, value);
    const code = propertyOf(tool.node, field)?.value;
    if (value.kind !== "external" || !code) return false;
    // An import that is not followed is taken for a function, and so is a parameter that is not optional.
    const definition = variableOf(code)?.defs[0];
    if (definition?.type === "Parameter") return !("optional" in definition.name && definition.name.optional);
    return value.module === PARAMETER || !isOpaque(value);
  });
}

function isMadeWithCode(project: Project, tool: External): boolean {
  const made = tool.path.endsWith("()") ? tool.calls.at(-1) : undefined;
  if (!made || tool.module === GLOBAL) return false;
  if (MCP_TOOLS.test(tool.path)) return true;
  return made.arguments.some((argument) => {
    const values = resolve(project, argument);
    if (functionsIn(values).length) return TAKES_TOOL_CODE.test(tool.path);
    return allAre(values, (value) => value.kind === "object" && comesWithCode(project, value));
  });
}

export function comesWithCode(project: Project, tool: Value): boolean {
  if (tool.kind === "external") return isMadeWithCode(project, tool);
  if (tool.kind === "instance")
    return TOOL_CODE_FIELDS.some((field) => functionsIn(memberOf(project, [tool], field)).length);
  if (tool.kind !== "object") return false;
  return project.once(comesWithCode, tool.node, false, false, () =>
    TOOL_CODE_FIELDS.some((field) => hasCodeIn(project, tool, field)),
  );
}

function partsOf(list: NodeOf<"ArrayExpression" | "ObjectExpression">): Node[] {
  return list.type === "ArrayExpression" ? list.elements.filter((item) => item !== null) : list.properties;
}

/** Whether an array or an object of tools certainly has one that comes with its code. */
export function holdsToolWithCode(project: Project, tools: Value): boolean {
  const holds = (list: Node | undefined): boolean =>
    allAre(resolve(project, list), (value) => holdsToolWithCode(project, value));
  if (tools.kind === "external") {
    const [made] = tools.calls;
    if (tools.path !== "ToolNode()" || !made) return MCP_TOOLS.test(tools.path);
    return project.once(holdsToolWithCode, made, false, false, () => holds(made.arguments[0]));
  }
  if (tools.kind !== "array" && tools.kind !== "object") return false;
  return project.once(holdsToolWithCode, tools.node, false, false, () =>
    partsOf(tools.node).some((part) => {
      if (part.type === "SpreadElement") return holds(part.argument);
      const candidates = resolve(project, part.type === "Property" ? part.value : part);
      return allAre(candidates, (tool) => comesWithCode(project, tool));
    }),
  );
}

/** Whether a list has a tool that a package's class makes, such as `new TavilySearch()`. Its code is in the package. */
export function holdsPackagedTool(project: Project, tools: Value): boolean {
  if (tools.kind !== "array") return false;
  return partsOf(tools.node).some((part) =>
    allAre(resolve(project, part), (tool) =>
      externalsIn([tool]).some(({ calls }) => calls.at(-1)?.type === "NewExpression"),
    ),
  );
}
