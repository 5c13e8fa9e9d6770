import fs from "node:fs";
import type { Call, CallLike } from "../analysis/ast.js";
import { fileOf } from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { protectingCallsIn } from "../analysis/protecting-calls.js";
import { originOf } from "../analysis/values/origin.js";
import {
  allowingForFallback,
  callOffers,
  isFollowed,
  policyBehind,
  takesPolicyFallback,
} from "../fixes/advice/call.js";
import { hasRateLimit, mayHaveTimeLimit, rateLimitOffers } from "../fixes/advice/rate-limit.js";
import type { Remedy } from "../fixes/advice/remedy.js";
import type { Offer } from "../fixes/edit.js";
import { analyseText } from "./linter.js";
import type { LintRequest } from "./requests.js";

export interface AdviceRequest extends LintRequest {
  /** With its call's place in the file's outline. */
  advice: Remedy & { index: number };
  /** The text of other files that are open and not saved, by path. */
  unsaved: Record<string, string>;
}

export interface AdviceEdits {
  isFollowed: boolean;
  /** The file that the offers are for, and the text of it that they fit. A shared policy is in another. */
  file: string;
  text: string;
  offers: Offer[];
  /** Add a Fallback Model would follow it. */
  takesFallbackModel?: boolean;
}

/** The policy in its own file, as the editor has that. */
function policyAtHome(
  request: AdviceRequest,
  analysis: Analysis,
  policy: CallLike,
): { file: string; text: string; there: Analysis; made: CallLike } | undefined {
  if (fileOf(policy) === analysis.project.file) return { ...request, there: analysis, made: policy };
  const file = fileOf(policy).path;
  const unsaved = request.unsaved[file];
  const text = unsaved ?? new TextDecoder().decode(fs.readFileSync(file));
  const there = analyseText({ ...request, file, text });
  // The policy was traced in the saved file, so unsaved edits may have moved it.
  const policies = there?.project.file.calls.filter(({ callee }) => originOf(callee).name === "policy") ?? [];
  const isInPlace = ({ loc: { start } }: Call): boolean =>
    !unsaved && start.line === policy.loc.start.line && start.column === policy.loc.start.column;
  const made = policies.length === 1 ? policies[0] : policies.find(isInPlace);
  return made && { file, text, there: there!, made };
}

function editsToPolicy(request: AdviceRequest, analysis: Analysis, call: Call, remedy: Remedy): AdviceEdits {
  const policy = policyBehind(analysis, call);
  const home = policy && policyAtHome(request, analysis, policy);
  if (!home) return { isFollowed: false, file: request.file, text: request.text, offers: [] };
  const { file, text, there, made } = home;
  const isFollowed = hasRateLimit(there, made, remedy);
  const hasEdit = !isFollowed && !remedy.isManual && !mayHaveTimeLimit(analysis, call, policy);
  return { isFollowed, file, text, offers: hasEdit ? rateLimitOffers(there, made, remedy) : [] };
}

function editsToCall(
  { file, text }: AdviceRequest,
  analysis: Analysis,
  call: Call,
  advised: Remedy,
): AdviceEdits {
  const remedy = allowingForFallback(analysis, call, advised);
  const none = { isFollowed: isFollowed(analysis, call, remedy), file, text, offers: [] };
  if (none.isFollowed || remedy.isManual) return none;
  const takesFallbackModel = remedy.kind === "no-fallback" && takesPolicyFallback(analysis, call);
  return { ...none, offers: callOffers(analysis, call, remedy), takesFallbackModel };
}

/** Whether the code follows the advice, and the edits that would. Absent if it does not parse. */
export function adviceEdits(request: AdviceRequest): AdviceEdits | undefined {
  const analysis = analyseText(request);
  if (!analysis) return undefined;
  const { index, ...remedy } = request.advice;
  const call = protectingCallsIn(analysis.project)[index]!;
  return (remedy.kind === "rate-limit" ? editsToPolicy : editsToCall)(request, analysis, call, remedy);
}
