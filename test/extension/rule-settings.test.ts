import assert from "node:assert/strict";
import path from "node:path";
import {
  checkEditorSettings,
  lint,
  SettingsError,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";
import { BARE } from "../support/cli.js";
import { scratch } from "../support/files.js";

const RULE = "no-unprotected-call";

/** Lints a bare call as the editor's worker does. `rules` are those of the project's package.json. */
function lintWith(severities, rules) {
  const cwd = scratch({ "package.json": { "llm-recourse": rules && { rules } } });
  const request = { text: BARE, file: path.join(cwd, "a.js"), cwd, severities };
  checkEditorSettings(request);
  const { problems, rulesOff } = lint(withProjectSettings(request));
  return { found: problems.map(({ severity }) => severity), rulesOff };
}

describe("a rule in the editor's settings", () => {
  for (const name of [RULE, `llm-recourse/${RULE}`]) {
    it(`is known to be off in each of ESLint's spellings, as ${name}`, () => {
      for (const severity of ["off", 0, "0", ["off"], [0]])
        assert.deepEqual(lintWith({ [name]: severity }), { found: [], rulesOff: [RULE] });
    });

    it(`goes ahead of the package.json, as ${name}`, () => {
      assert.deepEqual(
        [1, 2].map((severity) => lintWith({ [name]: severity }, { [RULE]: "off" })),
        ["warn", "error"].map((severity) => ({ found: [severity], rulesOff: [] })),
      );
    });
  }

  it("is refused in words if its name or its severity is unknown", () => {
    for (const [severities, message] of [
      [
        { "no-unprotected-calls": "off" },
        /^The setting llmRecourse\.rules\.no-unprotected-calls is not a rule\. Use one of no-unprotected-call, /,
      ],
      [{ "other/require-jitter": "off" }, /other\/require-jitter is not a rule/],
      [{ constructor: "off" }, /constructor is not a rule/],
      [
        { [RULE]: "warning" },
        /^The setting llmRecourse\.rules\.no-unprotected-call must be one of error, warn, off, got "warning"\.$/,
      ],
    ])
      assert.throws(
        () => lintWith(severities),
        (error) => error instanceof SettingsError && message.test(error.message),
      );
  });
});
