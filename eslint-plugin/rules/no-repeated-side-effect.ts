import type { Analysis } from "../analysis/index.js";
import { toolCallRepeatedBy, toolCallRepeatedByRun } from "../analysis/misuse/repeated-tools.js";
import { runsIn } from "../analysis/misuse/runs.js";
import { moveToMiddleware } from "../fixes/policies/to-middleware.js";
import { defineRule, type Finding, type Rule } from "./rule.js";
import { stepRemedyFor } from "./step-remedy.js";

function judgeRuns(analysis: Analysis): Finding[] {
  return runsIn(analysis.project).flatMap((run) => {
    const call = toolCallRepeatedByRun(analysis.project, run);
    if (!call) return [];
    const data = { subject: "This run", remedy: stepRemedyFor(call) };
    return {
      node: run.node,
      messageId: "afterFailure",
      data,
      fixes: [() => moveToMiddleware(analysis, run, call)],
    };
  });
}

function judgeOtherRetries({ project, retries }: Analysis): Finding[] {
  const runs = new Set<unknown>(runsIn(project).map(({ node }) => node));
  return retries.flatMap((retry) => {
    const call = runs.has(retry.node) ? undefined : toolCallRepeatedBy(project, retry);
    if (!call) return [];
    const messageId = retry.isForBadOutput ? "afterBadOutput" : "afterFailure";
    return {
      node: retry.node,
      messageId,
      data: { subject: retry.subject, remedy: stepRemedyFor(call) },
      fixes: [],
    };
  });
}

export const noRepeatedSideEffect: Rule = defineRule({
  name: "no-repeated-side-effect",
  description: "Disallow a retry round a call that runs tools",
  messages: {
    afterFailure:
      "{{subject}} repeats a call that runs tools. If an attempt fails after a tool has run, the next one starts afresh and may run that tool again. {{remedy}}{{caveat}}",
    afterBadOutput:
      "{{subject}} repeats a call that runs tools when it dislikes the answer, so they may run again. Send the steps so far with the next request, or mend the answer in a call that has no tools.{{caveat}}",
  },
  judge: (analysis) => [...judgeRuns(analysis), ...judgeOtherRetries(analysis)],
});
