import assert from "node:assert/strict";
import plugin from "../../eslint-plugin/index.js";
import { example } from "../support/docs.js";
import { rulesBroken, SLEEP } from "../support/lint.js";

/** Applies a diff that has no line numbers, and only as much context as a reader needs. */
function patched(code, diff) {
  const lines = code.split("\n");
  let at = 0;
  for (const change of diff.trimEnd().split("\n")) {
    const [sign, line] = [change[0], change.slice(1)];
    if (sign === "+") lines.splice(at++, 0, line);
    else {
      at = lines.indexOf(line, at);
      assert.notEqual(at, -1, `The example has no line: ${line}`);
      if (sign === "-") lines.splice(at, 1);
      else at++;
    }
  }
  return lines.join("\n");
}

describe("the page for contributors", () => {
  it("has a loop that breaks the two rules that it names", () => {
    const setUp = `import OpenAI from "openai";\nconst api = new OpenAI({ maxRetries: 0 });\n${SLEEP}`;
    assert.deepEqual(
      rulesBroken(`${setUp}async function ask() {${example("contributing.md#how-the-linter-works")}}`),
      ["no-retry-on-permanent-error", "require-jitter"],
    );
  });
});

describe("the rule pages", () => {
  for (const rule of Object.keys(plugin.rules)) {
    it(`${rule} has an example that breaks it alone, and a change that makes it clean`, () => {
      const reported = example(`${rule}.md#reported`);
      const accepted = patched(reported, example(`${rule}.md#accepted`));
      assert.deepEqual([rulesBroken(reported), rulesBroken(accepted)], [[rule], []]);
    });
  }
});
