import assert from "node:assert/strict";
import { globbySync } from "globby";
import { example, textOf } from "../support/docs.js";
import { ROOT } from "../support/files.js";
import { lint } from "../support/lint.js";

const rules = {
  "llm-recourse/no-repeated-side-effect": "error",
  "llm-recourse/no-ineffective-policy": "error",
};
const findingsIn = (file, code = textOf(file)) =>
  lint(code, { rules, file, cwd: ROOT }).map(({ line, message }) => `${file}:${line}: ${message}`);

describe("the apps that we show use the runtime well", () => {
  it("in the examples", () => {
    const files = globbySync("examples/**/*.{js,ts,tsx}", {
      cwd: ROOT,
      gitignore: true,
      ignore: ["**/node_modules/**"],
    });
    assert.ok(files.length > 5);
    assert.deepEqual(
      files.flatMap((file) => findingsIn(file)),
      [],
    );
  });

  it("in the worker", () => {
    assert.deepEqual(findingsIn("worker.js", example("production.md#serverless-hosts")), []);
  });
});
