import { hasRelease } from "../files/manifests.js";
import type { Project } from "../project.js";
import type { LlmCall } from "./llm-call.js";

/** The call, with the facts that hold for the project's release of its SDK. An unknown one is taken for the latest. */
export function asReleased(project: Project, call: LlmCall): LlmCall {
  const earlier = call.sdk.earlier?.find((row) => hasRelease(project, row.package, row.before) === false);
  return earlier ? { ...call, sdk: { ...call.sdk, ...earlier.facts } } : call;
}
