import { SDK_ATTEMPTS } from "../../../runtime/classify/kinds.js";
import { closest, isCall, memoize, type Node } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { fileOf, type SourceFile } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { isProtected } from "../../analysis/protection/is-protected.js";
import { isRun } from "../../analysis/retries/policies.js";
import type { Settings } from "../call-options.js";
import type { Place } from "../edit.js";
import { placeOf } from "../elsewhere.js";
import { callerChecks, whereIs } from "./callers.js";
import { jobChecks } from "./hazards.js";
import { patienceOf, replacedRetryChecks } from "./retry-switch.js";

/** What it takes for a policy below the SDK to decide the attempts of some calls. */
export interface Takeover {
  checks: string[];
  /** With these, the policy makes the attempts that the SDK made, or that the author chose. */
  options: Settings;
  covers: Place[];
  /** The policy makes one attempt, and adds only its fallback. */
  triesOnce: boolean;
}

/** `calls` are all that one edit would cover, whether or not they are protected. */
export function takeoverOf(project: Project, calls: LlmCall[]): Takeover {
  const viewOf = memoize((file: SourceFile) => (file === project.file ? project : project.about(file)));
  const run = calls
    .map(({ node }) => closest(node, (up): up is Node => isCall(up) && isRun(project, up)))
    .find(Boolean);
  const retries = calls.map((call) => sdkRetriesOf(project, call));
  const sendsOnce = (_: LlmCall, index: number): boolean => retries[index]!.attempts === 1;
  const handled = calls.filter(sendsOnce).filter((call) => isProtected(viewOf(fileOf(call.node)), call));
  const chosen = retries.find(({ state }) => state === "chosen" || state === "unknown");
  // Where the author's own code deals with each failure, the policy adds only its fallback.
  const isAuthors = chosen !== undefined || (handled.length === calls.length && !run);

  // The first is the one that is shown.
  const checks = [
    ...calls.flatMap((call) => callerChecks(project, call, false)),
    ...(run ? [`the run at ${whereIs(run)} is meant to have a policy inside it too`] : []),
    ...calls.flatMap((call, index) => [
      ...(isAuthors
        ? []
        : [...callerChecks(project, call, sendsOnce(call, index)), ...jobChecks(project, call)]),
      ...replacedRetryChecks(call),
    ]),
  ];
  if (handled.length && !isAuthors)
    checks.push(
      `the call at ${whereIs(handled[0]!.node)}, whose failures are dealt with, can wait for retries`,
    );
  if (chosen && retries.some(({ attempts }) => !attempts || attempts !== chosen.attempts))
    checks.push("the policy's attempts may replace the retries that its calls choose");
  return {
    checks: checks.slice(0, 1),
    options: isAuthors
      ? [["maxAttempts", String(chosen ? (chosen.attempts ?? SDK_ATTEMPTS) : 1)]]
      : patienceOf(project, calls.find((call, index) => !sendsOnce(call, index)) ?? calls[0]!),
    covers: calls.map(({ node }) => placeOf(node.callee)),
    triesOnce: isAuthors && !chosen,
  };
}
