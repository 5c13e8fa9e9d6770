import type { Node } from "../ast.js";
import type { Project } from "../project.js";
import { isSet, optionOf, soleConstant } from "../values/options.js";
import { isOpaque } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";

/** The arguments of a call, and of all that its client and its agent were made with. */
export function argumentsBehind({ node, origins, agents = [] }: LlmCall): Node[] {
  return [node, ...origins, ...agents].flatMap((call) => call.arguments);
}

/** Whether an option is written out, with a value other than 0 or `false`. */
export function isSwitchedOn(project: Project, options: Node, path: string): boolean {
  const value = soleConstant(optionOf(project, options, path));
  const isHidden =
    path.includes(".") && optionOf(project, options, path.replace(/\.\w+$/, "")).every(isOpaque);
  return !isHidden && isSet(project, options, path) && value !== 0 && value !== false;
}

/** Whether a failing status comes back as an answer, because the client always does so or has been told to. */
export function returnsFailures(project: Project, call: LlmCall): boolean {
  const { http, keepsFailures } = call.sdk;
  if (!keepsFailures) return Boolean(http?.returnsFailures);
  const { option, value } = keepsFailures;
  return argumentsBehind(call).some(
    (options) =>
      isSet(project, options, option) && soleConstant(optionOf(project, options, option)) !== !value,
  );
}
