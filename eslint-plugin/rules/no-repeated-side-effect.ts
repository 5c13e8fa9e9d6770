import type { LlmCall } from "../analysis/calls/llm-call.js";
import type { Analysis } from "../analysis/index.js";
import { toolCallRepeatedBy, toolCallRepeatedByRun } from "../analysis/misuse/repeated-tools.js";
import { runsIn } from "../analysis/misuse/runs.js";
import { moveToMiddleware } from "../fixes/policies/to-middleware.js";
import { defineRule, type Finding, type Rule } from "./rule.js";

function remedyFor({ sdk }: LlmCall): string {
  if (sdk.takesMiddleware) return "give its model `policyMiddleware`";
  if (sdk.takesFetch) return "give its client `protectedFetch`";
  return "put the retry in its model or its client";
}

function judgeRuns(analysis: Analysis): Finding[] {
  return runsIn(analysis.project).flatMap((run) => {
    const call = toolCallRepeatedByRun(analysis.project, run);
    if (!call) return [];
    const data = { subject: "This run", remedy: remedyFor(call) };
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
      data: { subject: retry.subject, remedy: remedyFor(call) },
      fixes: [],
    };
  });
}

export const noRepeatedSideEffect: Rule = defineRule({
  name: "no-repeated-side-effect",
  description: "Disallow a retry round a call that runs tools",
  messages: {
    afterFailure:
      "{{subject}} repeats a call that runs tools. If an attempt fails after a tool has run, the next one starts afresh and may run that tool again. Retry each request instead: {{remedy}}.{{caveat}}",
    afterBadOutput:
      "{{subject}} repeats a call that runs tools when it dislikes the answer, so they may run again. Send the steps so far with the next request, or mend the answer in a call that has no tools.{{caveat}}",
  },
  judge: (analysis) => [...judgeRuns(analysis), ...judgeOtherRetries(analysis)],
});
