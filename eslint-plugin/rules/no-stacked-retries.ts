import type { LlmCall } from "../analysis/calls/llm-call.js";
import { offValueOf, sdkRetriesOf } from "../analysis/calls/sdk-retries.js";
import type { Project } from "../analysis/project.js";
import { yieldsToPolicy } from "../analysis/retries/policies.js";
import { replaceLoop } from "../fixes/retries/replace-loop.js";
import { turnSdkRetriesOff } from "../fixes/retries/sdk-retries.js";
import { defineRule, type Finding, type Rule } from "./rule.js";

/** The requests that the SDK sends per call, if it is certain that its retries are on. */
function sdkAttempts(project: Project, call: LlmCall): number | undefined {
  const { state, attempts = 1 } = sdkRetriesOf(project, call);
  // A client known only by its type may have been made with its retries off.
  const isCertain =
    state === "chosen" || call.origins.length > 0 || call.sdk.hasNoClient || call.hasDefaultClient;
  return isCertain && attempts > 1 ? attempts : undefined;
}

function messageFor(inner: number, outer: number): string {
  if (inner === Infinity) return "endless";
  return outer === Infinity ? "stacked" : "multiplied";
}

export const noStackedRetries: Rule = defineRule({
  name: "no-stacked-retries",
  description: "Disallow a retry on top of an SDK's own retries",
  messages: {
    multiplied:
      "{{subject}} makes {{outer}} attempts. {{sdk}} makes {{inner}} of its own, so a lasting failure sends {{total}} requests. Turn the SDK's retries off with `{{off}}`.{{caveat}}",
    endless:
      "{{subject}} retries. {{sdk}} {{alone}}, so one attempt can last that long. Turn the SDK's retries off with `{{off}}`.{{caveat}}",
    stacked:
      "{{subject}} retries. {{sdk}} makes {{inner}} attempts of its own, so a lasting failure sends {{inner}} times as many requests as intended. Turn the SDK's retries off with `{{off}}`.{{caveat}}",
  },
  judge: (analysis) =>
    analysis.retries.flatMap((retry): Finding[] => {
      const calls = retry
        .llmCalls()
        .filter((call) => sdkAttempts(analysis.project, call))
        .filter((call) => !(retry.isPolicy && yieldsToPolicy(analysis.project, call)));
      const [call] = calls;
      if (!call) return [];
      const { name, retries, alone } = call.sdk;
      const inner = sdkAttempts(analysis.project, call)!;
      const outer = retry.attempts?.() ?? Infinity;
      const off = `${retries!.client ?? retries!.call}: ${offValueOf(retries!)}`;
      const data = { subject: retry.subject, sdk: name, alone, inner, outer, total: inner * outer, off };
      return outer < 2
        ? []
        : [
            {
              node: retry.node,
              messageId: messageFor(inner, outer),
              data,
              fixes: [() => turnSdkRetriesOff(analysis, retry, calls), () => replaceLoop(analysis, retry)],
            },
          ];
    }),
});
