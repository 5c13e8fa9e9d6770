import type { Project } from "../project.js";
import { isSet, optionOf } from "../values/options.js";
import type { LlmCall } from "./llm-call.js";

/** Whether a call may be given tools that the SDK runs itself, so that it may take several steps. */
export function runsTools(project: Project, { sdk, node, agents = [] }: LlmCall): boolean {
  const options = node.arguments[sdk.options?.argument ?? 0];
  return (sdk.toolOptions ?? []).some(
    (name) =>
      optionOf(project, options, name).length > 0 ||
      agents.some(({ arguments: [settings] }) => isSet(project, settings, name)),
  );
}
