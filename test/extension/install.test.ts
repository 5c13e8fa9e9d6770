import assert from "node:assert/strict";
import path from "node:path";
import { planInstall } from "../../eslint-plugin/standalone/index.js";
import { scratch } from "../support/files.js";

describe("planning the install", () => {
  it("counts a dev-only install as missing", () => {
    const planWith = (field) =>
      planInstall(
        path.join(scratch({ "package.json": { [field]: { "llm-recourse": "*" } } }), "src/a.js"),
        "/",
      );
    assert.deepEqual([planWith("dependencies"), planWith("devDependencies").isDevOnly], [undefined, true]);
  });
});
