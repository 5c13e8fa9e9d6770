import assert from "node:assert/strict";
import path from "node:path";
import { sharedPolicyFor } from "../../extension/workspace/shared-policy.js";
import { scratch } from "../support/files.js";

const [ESM, CJS] = ['import "openai";', 'require("openai");'];

/** The files that have calls, other files, and the policy file that suits them. */
const PROJECTS = {
  "in the one folder that holds them all": [{ "src/a.ts": ESM, "src/b/c.tsx": ESM }, {}, "src/llm-policy.ts"],
  "outside a folder of routes": [{ "pages/api/a.js": ESM }, {}, "llm-policy.js"],
  "as CommonJS in a module package": [
    { "a.cjs": CJS },
    { "package.json": { type: "module" } },
    "llm-policy.cjs",
  ],
  "in their own package": [
    { "apps/web/a.mjs": ESM },
    { "apps/web/package.json": {} },
    "apps/web/llm-policy.mjs",
  ],
  "nowhere, for two packages": [{ "a/a.ts": ESM, "b/b.ts": ESM }, { "a/package.json": {} }, undefined],
  "nowhere, for two module formats": [{ "a.js": ESM, "b.js": CJS }, {}, undefined],
  "never over a file that exists": [{ "a.ts": ESM }, { "llm-policy.ts": "" }, undefined],
};

describe("the shared policy file goes", () => {
  for (const [title, [users, others, expected]] of Object.entries(PROJECTS)) {
    it(title, () => {
      const folder = scratch({ ...users, ...others });
      const shared = sharedPolicyFor(
        Object.entries(users).map(([name, text]) => ({ file: path.join(folder, name), text })),
        folder,
      );
      assert.equal(shared?.file, expected && path.join(folder, expected));
    });
  }
});
