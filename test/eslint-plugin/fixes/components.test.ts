import assert from "node:assert/strict";
import { assertCompiles, LINTERS } from "../../support/components.js";

const IMPORTS = 'import { policy, protectedFetch } from "llm-recourse";';
const FETCH = '("https://llm.example/v1/chat/completions", { method: "POST" });';
const CLIENT = 'import OpenAI from "openai";';
const POLICY = 'import { policy } from "llm-recourse";\nconst llm = policy();';
/** A client with a `fetch` of its own takes no other, so its calls are wrapped. */
const WRAPS_ONLY = "new OpenAI({ fetch })";
const ADAPTER = 'import { protectedFetch } from "llm-recourse";';

const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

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
  const openai = ${WRAPS_ONLY};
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
  const openai = ${WRAPS_ONLY};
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
  "Svelte whose policy is in the module script, which all instances share": [
    "svelte",
    `<script module>\n${POLICY}\n</script>\n<script>\nfetch${FETCH}\n</script>\n`,
    `<script module>\n${POLICY}\n</script>\n<script>\n${ADAPTER}\n\nprotectedFetch(llm, { name: "a" })${FETCH}\n</script>\n`,
  ],
  "Vue whose policy is in the plain script, likewise": [
    "vue",
    `<script>\n${POLICY}\n</script>\n<script setup>\nfetch${FETCH}\n</script>\n`,
    `<script>\n${POLICY}\n</script>\n<script setup>\n${ADAPTER}\n\nprotectedFetch(llm, { name: "a" })${FETCH}\n</script>\n`,
  ],
  "Vue in TypeScript, with a generic, and a script on one line before it": [
    "vue",
    `<script lang="ts">export const a = <number>1</script>\n<script setup lang="ts" generic="T extends Set<string>">\n(await fetch${FETCH.replace(";", ").json();")}\n</script>\n`,
    `<script lang="ts">export const a = <number>1</script>\n<script setup lang="ts" generic="T extends Set<string>">\n${IMPORTS}\n\nconst llm = policy();\n\n(await protectedFetch(llm, { name: "a" })${FETCH.replace(";", ").json();")}\n</script>\n`,
  ],
  "Astro with a line of dashes in a prompt, and a return": [
    "astro",
    `---\nconst prompt: string = \`\n---\n\`;\nif (!prompt) return Astro.redirect("/");\nawait fetch${FETCH}\n---\n<p />\n`,
    `---\n${IMPORTS}\n\nconst llm = policy();\n\nconst prompt: string = \`\n---\n\`;\nif (!prompt) return Astro.redirect("/");\nawait protectedFetch(llm, { name: "a" })${FETCH}\n---\n<p />\n`,
  ],
  Astro: [
    "astro",
    `---\nconst reply = await fetch${FETCH}\n---\n<p>{reply.status}</p>\n`,
    `---\n${IMPORTS}\n\nconst llm = policy();\n\nconst reply = await protectedFetch(llm, { name: "a" })${FETCH}\n---\n<p>{reply.status}</p>\n`,
  ],
};

for (const [where, linter] of Object.entries(LINTERS))
  describe(`an edit to a component, ${where},`, () => {
    async function fixed(kind, code) {
      const result = await linter.fix(`/project/a.${kind}`, code);
      await assertCompiles(kind, result.output);
      return result;
    }

    for (const [title, [kind, before, after]] of Object.entries(COMPONENTS)) {
      it(`goes in the call's own script: ${title}`, async () => {
        assert.equal((await fixed(kind, before)).output, after);
        assert.equal((await fixed(kind, onWindows(before))).output, onWindows(after));
      });
    }

    it("gives two scripts that are edited together different names", async () => {
      const script = (tag) => `<script ${tag}>\nfetch${FETCH}\n</script>\n`;
      for (const [kind, tags] of [
        ["vue", ["", "setup"]],
        ["svelte", ["module", ""]],
      ])
        assert.deepEqual((await fixed(kind, tags.map(script).join(""))).output.match(/const \w+/g), [
          "const llm",
          "const llmPolicy",
        ]);
    });

    it("hides no prop from Vue's template", async () => {
      const code = `<script setup>\ndefineProps(["llm"]);\nfetch${FETCH}\n</script>\n<template>{{ policy }}</template>`;
      assert.match((await fixed("vue", code)).output, /const llmPolicy = recoursePolicy\(\)/);
    });

    const send = `fetch${FETCH.slice(0, -1)}`;
    const embed = 'openai.embeddings.create({ model: "m", input })';
    const script = (code, client = WRAPS_ONLY) =>
      `<script>\n  ${CLIENT}\n  export const openai = ${client};\n  ${code}\n</script>`;
    const LEFT = {
      ...(linter.readsMarkup && {
        "Svelte's markup": [
          "svelte",
          `<script>\n  let a;\n</script>\n<button onclick={() => ${send}}>Ask</button>`,
          /markup/,
        ],
        "Astro's markup": ["astro", `---\nconst a = 1;\n---\n<p>{(await ${send}).status}</p>`, /markup/],
      }),
      "Astro's getStaticPaths, which cannot see the rest of the frontmatter": [
        "astro",
        `---\n${POLICY}\nexport async function getStaticPaths() {\n  await ${send};\n}\n---\n`,
        /only what is imported/,
      ],
      "Vue's defineOptions, likewise": [
        "vue",
        `<script setup>\ndefineOptions({ beforeRouteEnter: () => ${send} });\n</script>`,
        /only what is imported/,
      ],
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
      it(`is not made in ${title}`, async () => {
        const { output, messages } = await fixed(kind, code);
        assert.equal(output, code);
        assert.match(messages[0].message, reason);
      });
    }

    it("goes on the client of a reactive statement, which stays as it is", async () => {
      const code = `export let input;\n  $: reply = ${embed};`;
      const { output } = await fixed("svelte", script(code, "new OpenAI()"));
      assert.ok(output.endsWith(`protectedFetch(llm, { name: "openai" }) });\n  ${code}\n</script>`), output);
    });
  });
