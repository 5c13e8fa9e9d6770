import { compileScript, parse as parseVue } from "@vue/compiler-sfc";
import * as astro from "astro-eslint-parser";
import { Linter } from "eslint";
import assert from "node:assert/strict";
import * as svelte from "svelte-eslint-parser";
import { compile as compileSvelte } from "svelte/compiler";
import ts from "typescript-eslint";
import * as vue from "vue-eslint-parser";
import plugin from "../../../eslint-plugin/index.js";

const PARSERS = { vue, svelte, astro };
const COMPILERS = {
  vue: (code) => compileScript(parseVue(code).descriptor, { id: "a" }),
  svelte: (code) => compileSvelte(code, {}),
  astro: () => {},
};

function fixed(kind, code) {
  const config = {
    files: [`**/*.${kind}`],
    plugins: { "llm-recourse": plugin },
    languageOptions: {
      parser: PARSERS[kind],
      parserOptions: { parser: ts.parser, tsconfigRootDir: "/project", extraFileExtensions: [`.${kind}`] },
    },
    rules: { "llm-recourse/no-unprotected-call": ["error", { autofix: true }] },
  };
  const { output, messages } = new Linter({ cwd: "/project" }).verifyAndFix(
    code,
    config,
    `/project/a.${kind}`,
  );
  assert.deepEqual(
    messages.filter(({ fatal }) => fatal),
    [],
    output,
  );
  COMPILERS[kind](output);
  return { output, messages };
}

const IMPORTS = 'import { policy, protectedFetch } from "llm-recourse";';
const FETCH = '("https://llm.example/v1/chat/completions", { method: "POST" });';
const CLIENT = 'import OpenAI from "openai";';

/** The component's kind, and its text before and after. */
const COMPONENTS = {
  "Vue with no import": [
    "vue",
    `<template><p /></template>\n<script setup>\nconst reply = await fetch${FETCH}\n</script>\n`,
    `<template><p /></template>\n<script setup>\n${IMPORTS}\n\nconst llm = policy();\n\nconst reply = await protectedFetch(llm, { name: "a" })${FETCH}\n</script>\n`,
  ],
  "Vue with two scripts, and the call in the second": [
    "vue",
    `<script>\nimport a from "./a";\nexport default { a };\n</script>\n<script setup>\nconst reply = await fetch${FETCH}\n</script>\n`,
    `<script>\nimport a from "./a";\nexport default { a };\n</script>\n<script setup>\n${IMPORTS}\n\nconst llm = policy();\n\nconst reply = await protectedFetch(llm, { name: "a" })${FETCH}\n</script>\n`,
  ],
  "Vue whose policy is in the setup script, out of the other's sight": [
    "vue",
    `<script setup>\nimport { policy } from "llm-recourse";\nconst llm = policy();\n</script>\n<script>\nexport const ask = () => fetch${FETCH}\n</script>\n`,
    `<script setup>\nimport { policy } from "llm-recourse";\nconst llm = policy();\n</script>\n<script>\nimport { policy as recoursePolicy, protectedFetch } from "llm-recourse";\n\nconst llmPolicy = recoursePolicy();\n\nexport const ask = () => protectedFetch(llmPolicy, { name: "ask" })${FETCH}\n</script>\n`,
  ],
  "Svelte, indented, in TypeScript, with a prop that changes": [
    "svelte",
    `<p>Hello</p>
<script lang="ts">
  ${CLIENT}
  const { input } = $props();
  const openai = new OpenAI();
  async function ask() {
    await openai.embeddings.create({ model: "m", input });
  }
</script>
`,
    `<p>Hello</p>
<script lang="ts">
  ${CLIENT}
  import { policy } from "llm-recourse";

  const llm = policy();
  const { input } = $props();
  const openai = new OpenAI();
  async function ask() {
    const request = { model: "m", input } satisfies Parameters<typeof openai.embeddings.create>[0];
    await llm.run(
      ({ signal }) => openai.embeddings.create(request, { signal, maxRetries: 0 }),
      { name: "ask", target: [openai, request.model] }
    );
  }
</script>
`,
  ],
  "Svelte with a module script, and no import": [
    "svelte",
    `<script module>\n  export const a = 1;\n</script>\n<script>\n  const reply = fetch${FETCH}\n</script>\n`,
    `<script module>\n  export const a = 1;\n</script>\n<script>\n  ${IMPORTS}\n\n  const llm = policy();\n\n  const reply = protectedFetch(llm, { name: "a" })${FETCH}\n</script>\n`,
  ],
  Astro: [
    "astro",
    `---\nconst reply = await fetch${FETCH}\n---\n<p>{reply.status}</p>\n`,
    `---\n${IMPORTS}\n\nconst llm = policy();\n\nconst reply = await protectedFetch(llm, { name: "a" })${FETCH}\n---\n<p>{reply.status}</p>\n`,
  ],
};

describe("an edit to a component", () => {
  for (const [title, [kind, before, after]] of Object.entries(COMPONENTS)) {
    it(`goes in the call's own script: ${title}`, () => {
      assert.equal(fixed(kind, before).output, after);
      assert.equal(fixed(kind, before.replaceAll("\n", "\r\n")).output, after.replaceAll("\n", "\r\n"));
    });
  }

  it("gives two scripts that are edited together different names", () => {
    const script = (tag) => `<script ${tag}>\nfetch${FETCH}\n</script>\n`;
    for (const [kind, tags] of [
      ["vue", ["", "setup"]],
      ["svelte", ["module", ""]],
    ])
      assert.deepEqual(fixed(kind, tags.map(script).join("")).output.match(/const \w+/g), [
        "const llm",
        "const llmPolicy",
      ]);
  });

  it("hides no prop from Vue's template", () => {
    const code = `<script setup>\ndefineProps(["llm"]);\nfetch${FETCH}\n</script>\n<template>{{ policy }}</template>`;
    assert.match(fixed("vue", code).output, /const llmPolicy = recoursePolicy\(\)/);
  });

  const send = `fetch${FETCH.slice(0, -1)}`;
  const embed = 'openai.embeddings.create({ model: "m", input })';
  const script = (code) =>
    `<script>\n  ${CLIENT}\n  export const openai = new OpenAI();\n  ${code}\n</script>`;
  const LEFT = {
    "Svelte's markup": [
      "svelte",
      `<script>\n  let a;\n</script>\n<button onclick={() => ${send}}>Ask</button>`,
      /markup/,
    ],
    "Astro's markup": ["astro", `---\nconst a = 1;\n---\n<p>{(await ${send}).status}</p>`, /markup/],
    "a reactive statement, which would stop reacting": [
      "svelte",
      script(`export let input;\n  $: reply = ${embed};`),
      /not automatic/,
    ],
    "a derived value, likewise": [
      "svelte",
      script(`let input = $state("");\n  const reply = $derived(${embed});`),
      /not automatic/,
    ],
  };
  for (const [title, [kind, code, reason]] of Object.entries(LEFT)) {
    it(`is not made in ${title}`, () => {
      const { output, messages } = fixed(kind, code);
      assert.equal(output, code);
      assert.match(messages[0].message, reason);
    });
  }
});
