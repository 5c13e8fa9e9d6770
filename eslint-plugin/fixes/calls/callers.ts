import path from "node:path";
import { conflictAbove } from "../../analysis/protection/conflicts.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { hasOwnSignal } from "./run-options.js";

/** Grades an edit by what the call's callers do: a policy must neither lie under a retry nor outlive a race. */
export function checkCallers(draft: Draft, call: LlmCall): void {
  const { project } = draft.analysis;
  const conflict = conflictAbove(project, call.node);
  if (!conflict) return;
  const { kind, node, distance } = conflict;
  const file = fileOf(node);
  const { line } = node.loc.start;
  const place = file === project.file ? `line ${line}` : `${path.basename(file.path)}:${line}`;
  if (kind === "retry") return draft.check(`the retry at ${place} is meant to repeat the policy's attempts`);
  if (distance === 0 && !hasOwnSignal(project, call))
    throw new Unsafe(
      "it is in a race, and retries would go on after the race is lost. Give it a signal instead",
    );
  draft.check(`the call is aborted when the race at ${place} is lost`);
}
