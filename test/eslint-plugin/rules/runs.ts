// The parts from which the tests of the two rules on runs are made.
import assert from "node:assert/strict";
import { applySuggestion, lint } from "../../support/lint.js";

export const POLICY = 'import { policy } from "llm-recourse";\nconst llm = policy();\n';
export const AI = `import { openai as provider } from "@ai-sdk/openai";
import { generateText, streamText, tool, ToolLoopAgent } from "ai";
${POLICY}const model = provider("m");
const tools = { charge: tool({ execute: () => pay() }) };
`;
export const WRAPPED = "policyMiddleware(llm).wrap(model)";

/** `AI`, with the import that the middleware's edit adds. */
export const AI_WITH_MIDDLEWARE = AI.replace(
  "const llm",
  'import { policyMiddleware } from "llm-recourse/ai-sdk";\nconst llm',
);

/** RuleTester's cases, from a name and the code for each. */
export const named = (cases) => Object.entries(cases).map(([name, code]) => ({ name, code }));

/** A case that is reported once, with the reason why it gets no edit. */
export const refused = (reason, code) => ({
  name: `no edit: ${reason}`,
  code,
  errors: [{ message: new RegExp(`No edit is offered, because .*${reason}`), suggestions: [] }],
});

/** Checks that each case's edit leaves nothing to report, and is the same in a file with a BOM and CRLF. */
export function testEdits(rule, cases) {
  const onWindows = (code) => `\uFEFF${code.replaceAll("\n", "\r\n")}`;
  const options = { rules: { [`llm-recourse/${rule}`]: "error" } };
  describe(`the edits of ${rule}`, () => {
    for (const { name, code, errors } of cases) {
      it(`${name}: is the same with a BOM and CRLF, and mends the finding`, () => {
        const { output } = errors[0].suggestions[0];
        const [{ suggestions }] = lint(onWindows(code), options);
        assert.equal(applySuggestion(onWindows(code), suggestions[0]), onWindows(output));
        assert.deepEqual(lint(output, options), []);
      });
    }
  });
}
