import path from "node:path";
import type { Node } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { conflictAbove } from "../../analysis/protection/conflicts.js";
import { isProbe } from "../bystanders.js";
import { Unsafe } from "../edit.js";
import { hasOwnSignal } from "./run-options.js";

export function whereIs(node: Node): string {
  return `${path.basename(fileOf(node).path)}:${node.loc.start.line}`;
}

/**
 * What has to be checked about a call's purpose and its callers. A policy must not delay their fallback. One that
 * `addsAttempts` must neither lie under their retry nor outlive their race.
 */
export function callerChecks(project: Project, call: LlmCall, addsAttempts = true): string[] {
  if (isProbe(project, call.node))
    return [`the probe at ${whereIs(call.node)} may pass although its request has failed`];
  const conflict = conflictAbove(project, call.node);
  if (!conflict) return [];
  const { kind, node, distance } = conflict;
  if (kind === "fallback") return [`the fallback at ${whereIs(node)} can wait for the policy's attempts`];
  if (!addsAttempts) return [];
  if (kind === "retry") return [`the retry at ${whereIs(node)} is meant to repeat the policy's attempts`];
  if (distance === 0 && !hasOwnSignal(project, call))
    throw new Unsafe(
      "it is in a race, and retries would go on after the race is lost. Give it a signal instead",
    );
  return [`the call is aborted when the race at ${whereIs(node)} is lost`];
}
