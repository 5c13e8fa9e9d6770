import Ajv from "ajv";
import assert from "node:assert/strict";
import { listRules } from "../../eslint-plugin/standalone/index.js";
import manifest from "../../extension/package.json" with { type: "json" };

describe("the schema of llmRecourse.rules", () => {
  const isValid = new Ajv().compile(manifest.contributes.configuration.properties["llmRecourse.rules"]);

  it("takes each rule with or without its prefix, and a severity as a word or a number", () => {
    for (const name of listRules().flatMap(({ name }) => [name, `llm-recourse/${name}`]))
      for (const severity of ["off", "warn", "error", 0, 1, 2])
        assert.ok(isValid({ [name]: severity }), `${name}: ${severity}`);
  });

  it("refuses other names and severities", () => {
    const wrong = [
      { "require-jitter": 3 },
      { "llm-recourse/require-jitter": "warning" },
      { "llm-recourse/jitter": "off" },
      { "other/require-jitter": "off" },
    ];
    assert.deepEqual(
      wrong.filter((rules) => isValid(rules)),
      [],
    );
  });
});
