import assert from "node:assert/strict";
import path from "node:path";
import { sharedPoliciesFor } from "../../eslint-plugin/standalone/index.js";
import { scratch } from "../support/files.js";

const [ESM, CJS] = ['import "openai";', 'require("openai");'];

/** The files that have calls, other files, and the policy files that suit them. */
const PROJECTS = {
  "in the one folder that holds them all": [
    { "lib/a.ts": ESM, "lib/b/c.tsx": ESM },
    {},
    ["lib/llm-policy.ts"],
  ],
  "in src, although a script uses it too": [
    { "src/a.ts": ESM, "scripts/b.ts": ESM },
    {},
    ["src/llm-policy.ts"],
  ],
  "in the app's folder, not beside its scripts": [
    { "server/a.ts": ESM, "scripts/b.ts": ESM },
    {},
    ["server/llm-policy.ts"],
  ],
  "as a module, for a module package's files that import nothing": [
    { "a.js": "fetch(url);" },
    { "package.json": { type: "module" } },
    ["llm-policy.js"],
  ],
  "nowhere for a .cts file, which could not import it": [{ "a.cts": ESM }, {}, []],
  "outside a folder of routes": [{ "pages/api/a.js": ESM }, {}, ["llm-policy.js"]],
  "as CommonJS in a module package": [
    { "a.cjs": CJS },
    { "package.json": { type: "module" } },
    ["llm-policy.cjs"],
  ],
  "in each package": [
    { "a/a.mjs": ESM, "b/b.ts": ESM },
    { "a/package.json": {}, "b/tsconfig.json": {} },
    ["a/llm-policy.mjs", "b/llm-policy.ts"],
  ],
  "in the module format that most have": [{ "a.js": CJS, "b.ts": ESM, "c.ts": ESM }, {}, ["llm-policy.ts"]],
  "in TypeScript, for components in it": [
    { "a.svelte": '<script lang="ts"></script>', "b.astro": "---\n---", "c.js": ESM },
    {},
    ["llm-policy.ts"],
  ],
  "never over a file that exists": [{ "a.ts": ESM }, { "llm-policy.ts": "" }, []],
};

describe("the shared policy file goes", () => {
  for (const [title, [users, others, expected]] of Object.entries(PROJECTS)) {
    it(title, () => {
      const cwd = scratch({ ...users, ...others });
      const policies = sharedPoliciesFor(
        Object.entries(users).map(([name, text]) => ({ file: path.join(cwd, name), text, cwd })),
      );
      assert.deepEqual(
        policies.map(({ file }) => file),
        expected.map((name) => path.join(cwd, name)),
      );
    });
  }
});
