import { isProtected } from "../analysis/protection/is-protected.js";
import { sdkRetriesOf } from "../analysis/calls/sdk-retries.js";
import { offersFor, remedyFor } from "../fixes/calls/offers.js";
import { defineRule, type Rule } from "./rule.js";

export const noUnprotectedCall: Rule = defineRule({
  name: "no-unprotected-call",
  description: "Require a retry or a fallback, chosen by the author, for each LLM call",
  messages: {
    unprotected:
      "This LLM call has no retry or fallback of your own. {{sdk}} {{alone}}. {{remedy}}{{caveat}}",
    retriesOff:
      "This LLM call has the SDK's retries turned off and nothing in their place, so one 429 or 503 fails the request. {{remedy}}{{caveat}}",
  },
  judge: (analysis) =>
    analysis.llmCalls
      .filter((call) => !isProtected(analysis.project, call))
      .map((call) => ({
        node: call.node,
        messageId: sdkRetriesOf(analysis.project, call).state === "off" ? "retriesOff" : "unprotected",
        data: { sdk: call.sdk.name, alone: call.sdk.alone, remedy: remedyFor(analysis, call) },
        fixes: offersFor(analysis, call).map((outcome) => () => outcome),
      })),
});
