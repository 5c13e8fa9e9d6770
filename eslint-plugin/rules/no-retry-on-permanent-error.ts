import { addGuard } from "../fixes/retries/guard.js";
import { replaceLoop } from "../fixes/retries/replace-loop.js";
import { defineRule, type Rule } from "./rule.js";

const EXAMPLES: Record<number, string> = {
  400: "a malformed request",
  401: "a bad key",
  403: "a missing permission",
};

export const noRetryOnPermanentError: Rule = defineRule({
  name: "no-retry-on-permanent-error",
  description: "Disallow retries that repeat a 400, 401 or 403",
  messages: {
    permanent:
      "{{subject}} retries a {{status}}, such as {{example}}. That fails the same way each time, and only delays the error. {{remedy}}.{{caveat}}",
  },
  judge: (analysis) =>
    analysis.retries.flatMap((retry) => {
      const { node, subject, repeatsStatus: status, stopsWith, configured } = retry;
      if (!status) return [];
      const stop = stopsWith ? `Throw a \`${stopsWith}\`` : "Stop";
      return {
        node,
        messageId: "permanent",
        data: {
          subject,
          status,
          example: EXAMPLES[status]!,
          remedy:
            configured === "policy"
              ? "Leave that kind out of `maxAttempts`"
              : `${stop} when \`isPermanent(error)\``,
        },
        fixes: [() => addGuard(analysis, retry), () => replaceLoop(analysis, retry)],
      };
    }),
});
