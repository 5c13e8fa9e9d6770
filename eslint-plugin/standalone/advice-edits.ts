import fs from "node:fs";
import type { Call } from "../analysis/ast.js";
import { fileOf } from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { protectingCallsIn } from "../analysis/protecting-calls.js";
import { originOf } from "../analysis/values/origin.js";
import { callOffers, isFollowed, policyBehind, rateLimitOffers, type Remedy } from "../fixes/advice.js";
import type { Offer } from "../fixes/edit.js";
import { analyseText } from "./linter.js";
import type { LintRequest } from "./requests.js";

export interface AdviceRequest extends LintRequest {
  /** Each with its call's place in the file's outline. */
  advice: (Remedy & { index: number })[];
  /** The text of other files that are open and not saved, by path. */
  unsaved: Record<string, string>;
}

export interface AdviceEdits {
  isFollowed: boolean;
  /** The file that the offers are for, and the text of it that they fit. A shared policy is in another. */
  file: string;
  text: string;
  offers: Offer[];
}

function editsToPolicy(
  request: AdviceRequest,
  analysis: Analysis,
  call: Call,
  remedy: Remedy,
): Omit<AdviceEdits, "isFollowed"> {
  const { file, text, unsaved } = request;
  const policy = policyBehind(analysis, call);
  if (!policy || fileOf(policy) === analysis.project.file)
    return { file, text, offers: policy ? rateLimitOffers(analysis, policy, remedy) : [] };

  const home = fileOf(policy).path;
  const homeText = unsaved[home] ?? new TextDecoder().decode(fs.readFileSync(home));
  const there = analyseText({ ...request, file: home, text: homeText });
  // The policy was traced in the saved file, so unsaved edits may have moved it.
  const policies = there?.project.file.calls.filter(({ callee }) => originOf(callee).name === "policy") ?? [];
  const same =
    policies.length === 1
      ? policies[0]
      : policies.find(
          ({ loc: { start } }) =>
            !unsaved[home] &&
            start.line === policy.loc.start.line &&
            start.column === policy.loc.start.column,
        );
  return { file: home, text: homeText, offers: same ? rateLimitOffers(there!, same, remedy) : [] };
}

/** For each piece of advice, whether the code follows it, and the edits that would. Empty if it does not parse. */
export function adviceEdits(request: AdviceRequest): AdviceEdits[] {
  const analysis = analyseText(request);
  if (!analysis) return [];
  const calls = protectingCallsIn(analysis.project);
  const { file, text } = request;
  return request.advice.map(({ index, ...remedy }) => {
    const call = calls[index]!;
    if (isFollowed(analysis, call, remedy)) return { isFollowed: true, file, text, offers: [] };
    const edits =
      remedy.kind === "rate-limit"
        ? editsToPolicy(request, analysis, call, remedy)
        : { file, text, offers: callOffers(analysis, call, remedy) };
    return { isFollowed: false, ...edits };
  });
}
