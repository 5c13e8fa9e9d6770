import { type Call, lastName, type Node, propertyOf } from "../../analysis/ast.js";
import type { Project } from "../../analysis/project.js";
import { optionOf } from "../../analysis/values/options.js";
import { originOf } from "../../analysis/values/origin.js";

/** The options in which a call may name a run. The policy is not traced: a wrong guess costs only a number. */
function runOptionsOf({ callee, arguments: [first, second] }: Call): Node | undefined {
  const takesName =
    second &&
    (/^(run|track|stream)$/.test(lastName(callee)) ||
      /^(protectedFetch|policyMiddleware)$/.test(originOf(callee).name));
  return takesName ? second : propertyOf(propertyOf(first, "providerOptions")?.value, "recourse")?.value;
}

/** The names that the file's runs have already. Other files are not compared, and may have the same. */
export function usedNames(project: Project): string[] {
  return project.file.calls
    .flatMap((call) => runOptionsOf(call) ?? [])
    .flatMap((options) => optionOf(project, options, "name"))
    .flatMap((value) => (value.kind === "constant" ? String(value.value) : []));
}
