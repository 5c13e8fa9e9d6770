import { Project } from "../project.js";
import { optionOf } from "../values/options.js";
import type { LlmCall } from "./llm-call.js";

/** Whether a call is given tools that the SDK runs itself, so that it may take several steps. */
export function runsTools(project: Project, { sdk, node }: LlmCall): boolean {
  return (sdk.toolOptions ?? []).some((name) => optionOf(project, node.arguments[0], name).length > 0);
}
