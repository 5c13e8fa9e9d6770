import { Linter } from "eslint";
import assert from "node:assert/strict";
import path from "node:path";
import ts from "typescript-eslint";
import plugin from "../../eslint-plugin/index.js";
import { LINTERS } from "../support/components.js";
import { scratch, scratchApp } from "../support/files.js";

const CLIENT = 'import OpenAI from "openai";\nexport const openai = new OpenAI();';
const TYPED_CLIENT = CLIENT.replace("openai =", "openai: OpenAI =");
const CALL = 'openai.embeddings.create({ model: "m", input: "text" })';
const POLICY_FILE = 'import { policy } from "llm-recourse";\nexport const llm = policy();';
/** An imported `openai` is known by its methods alone, but this call only by tracing its address. */
const SEND = 'fetch(address, { method: "POST" })';
const ADDRESS = 'export const address = "https://llm.example/v1/chat/completions";';
const TYPED_ADDRESS = ADDRESS.replace("address", "address: string");
const ASK = `${CLIENT}\nexport const ask = () => ${CALL};`;
/** Any edit adds attempts to this, so that a retry above it holds all back. */
const ASK_ONCE = ASK.replace("OpenAI()", "OpenAI({ maxRetries: 0 })");

/** A component of each kind round a script in TypeScript, whose code starts on line 2. */
const COMPONENTS = {
  vue: (code, markup = "<p />") => `<script lang="ts">\n${code}\n</script>\n<template>${markup}</template>\n`,
  svelte: (code, markup = "<p></p>") => `<script module lang="ts">\n${code}\n</script>\n${markup}\n`,
  astro: (code, markup = "<p />") => `---\n${code}\n---\n${markup}\n`,
};
const placesOf = (findings) => findings.map(({ place }) => place);

for (const [where, linter] of Object.entries(LINTERS)) {
  const lintIn = (files, name) => linter.lint(path.join(scratch(files), name), files[name]);

  describe(`a component, ${where},`, () => {
    for (const [kind, component] of Object.entries(COMPONENTS)) {
      it(`has its finding in the right place, also with a BOM and CRLF: ${kind}`, () => {
        const text = component(`${TYPED_CLIENT}\n/* 😀 */ ${CALL};`);
        for (const each of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`])
          assert.deepEqual(placesOf(linter.lint(`/project/a.${kind}`, each)), ["4:10"]);
      });

      it(`has its imports followed to a file in TypeScript: ${kind}`, () => {
        const user = component(`import { address } from "./client";\n${SEND};`);
        const findings = lintIn({ [`a.${kind}`]: user, "client.ts": TYPED_ADDRESS }, `a.${kind}`);
        assert.deepEqual(placesOf(findings), ["3:1"]);
      });

      it(`gives a value to a file that imports it: ${kind}`, () => {
        const user = `import { address } from "./Chat.${kind}";\n${SEND};`;
        const findings = lintIn({ "a.ts": user, [`Chat.${kind}`]: component(TYPED_ADDRESS) }, "a.ts");
        assert.deepEqual(placesOf(findings), ["2:1"]);
      });

      const retries = (from) =>
        `import pRetry from "p-retry";\nimport { ask } from "${from}";\nconst reply: unknown = pRetry(ask);\nask();`;

      it(`is found as a caller that retries: ${kind}`, () => {
        const [{ message }] = lintIn(
          { "a.ts": ASK_ONCE, [`Chat.${kind}`]: component(retries("./a")) },
          "a.ts",
        );
        assert.match(message, new RegExp(`the retry at Chat\\.${kind}:4`));
      });

      it(`has its own callers found: ${kind}`, () => {
        const files = {
          [`a.${kind}`]: component(ASK_ONCE),
          "job.ts": retries(`./a.${kind}`),
          "llm-policy.ts": POLICY_FILE,
        };
        assert.match(lintIn(files, `a.${kind}`)[0].message, /the retry at job\.ts:3/);
      });

      it(`is not faulted for a protected function whose name is in its prose: ${kind}`, () => {
        const code = `import pRetry from "p-retry";\n${ASK.replaceAll("export ", "")}`;
        const isFaulted = (use) =>
          linter
            .lint(`/project/a.${kind}`, component(`${code}\n${use}`, "<p>Just ask</p>"))
            .some(({ message }) => message.startsWith("This LLM call has no retry"));
        assert.deepEqual([isFaulted("ask();"), isFaulted("pRetry(ask);")], [true, false]);
      });

      it(`may have no script: ${kind}`, () => {
        assert.deepEqual(linter.lint(`/project/a.${kind}`, "<template><p>Hello</p></template>\n"), []);
      });
    }

    const ALIASES = {
      "SvelteKit's $lib, with no generated config": [
        "$lib/client",
        { "package.json": {}, "tsconfig.json": { extends: "./.svelte-kit/tsconfig.json" } },
      ],
      "the paths of a config that tsconfig.json refers to": [
        "@/lib/client",
        {
          "tsconfig.json": { files: [], references: [{ path: "./tsconfig.app.json" }] },
          "tsconfig.app.json": { compilerOptions: { paths: { "@/*": ["./src/*"] } } },
        },
      ],
    };
    for (const [title, [from, configs]] of Object.entries(ALIASES)) {
      it(`imports through ${title}`, () => {
        const user = COMPONENTS.svelte(`import { address } from "${from}";\n${SEND};`);
        const files = { ...configs, "src/a.svelte": user, "src/lib/client.ts": ADDRESS };
        assert.deepEqual(placesOf(lintIn(files, "src/a.svelte")), ["3:1"]);
      });
    }

    const embed = 'const embed = () => openai.embeddings.create({ model: "m" }, { maxRetries });';
    const setting = (declaration) => `${CLIENT.replace("export ", "")}\n${declaration}\n${embed}`;
    const SET_ELSEWHERE = {
      "a Svelte prop": ["svelte", `<script>\n${setting("export let maxRetries = 0;")}\n</script>`],
      "a variable that Svelte's markup binds": [
        "svelte",
        `<script>\n${setting("let maxRetries = 0;")}\n</script>\n<input type="number" bind:value={maxRetries} />`,
      ],
      "a variable that Vue's template sets": [
        "vue",
        `<script setup>\n${setting("let maxRetries = 0;")}\n</script>\n<template><a @click="maxRetries = 3" /></template>`,
      ],
    };
    for (const [title, [kind, text]] of Object.entries(SET_ELSEWHERE)) {
      it(`is not judged by the first value of ${title}`, () => {
        const counts = [
          text,
          text.replace(/(export )?let max/, "const max").replace(/<(input|a) .*?\/>/, ""),
        ].map((each) => linter.lint(`/project/a.${kind}`, each).length);
        assert.deepEqual(counts, [0, 1]);
      });
    }

    it("keeps a loop whose counter the markup shows", () => {
      const code = `${CLIENT.replace("export ", "")}
let attempt = 0;
while (true) {
  try {
    await ${CALL};
    break;
  } catch (error) {
    if (++attempt >= 3) throw error;
  }
}`;
      const offersToReplace = (markup) =>
        linter
          .lint("/project/a.vue", `<script setup>\n${code}\n</script>\n<template>${markup}</template>`)
          .some(({ titles }) => titles.some((title) => /^Replace/.test(title)));
      assert.deepEqual([offersToReplace("<p />"), offersToReplace("{{ attempt }}")], [true, false]);
    });

    const other = `<script>\nfetch("https://llm.example/v1/chat/completions"\n</script>`;
    const MARKUP = {
      "a script in a comment": ["vue", `<!-- ${other} -->`],
      "a template with a comparison": ["vue", `<template><p v-if="a <b">{{ a <b }}</p><Title /></template>`],
      "a script in the head": ["svelte", `<svelte:head>${other}</svelte:head>`],
      "arrow functions in the markup": ["svelte", `<Field onchange={() => a <b} />\n<p>{a <b}</p>`],
    };
    for (const [title, [kind, markup]] of Object.entries(MARKUP)) {
      it(`has its script found after ${title}`, () => {
        const text = `${markup}\n<script>\n${CLIENT}\n${CALL};\n</script>`;
        const line = text.split("\n").length - 1;
        assert.deepEqual(placesOf(linter.lint(`/project/a.${kind}`, text)), [`${line}:1`]);
      });
    }
  });
}

describe("the files that a component imports are read with", () => {
  const SCRIPT_PARSERS = {
    "ESLint's own parser, if no other is named": [{}, "client.js", ADDRESS],
    "a parser that is named by its package": [
      { parser: "@typescript-eslint/parser" },
      "client.ts",
      TYPED_ADDRESS,
    ],
    "TypeScript's, of one for each language": [
      { parser: { js: "espree", ts: ts.parser } },
      "client.ts",
      TYPED_ADDRESS,
    ],
  };
  for (const [title, [scriptParser, name, client]] of Object.entries(SCRIPT_PARSERS)) {
    it(title, () => {
      const file = path.join(scratchApp({ [name]: client }), "a.svelte");
      const text = `<script>\nimport { address } from "./client";\n${SEND};\n</script>`;
      assert.deepEqual(placesOf(LINTERS["in ESLint"].lint(file, text, { scriptParser })), ["3:1"]);
    });
  }
});

describe("a script that a processor has cut out of an Astro page", () => {
  it("gets no automatic edit, since an inline script cannot import", () => {
    const script = 'fetch("https://llm.example/v1/chat/completions", { method: "POST" });';
    const processor = {
      preprocess: () => [{ text: script, filename: "0.js" }],
      postprocess: (all) => all.flat(),
    };
    const config = [plugin.configs.recommended, { files: ["**/*.astro"], processor }];
    const [{ message }] = new Linter({ cwd: "/project" }).verify("", config, "/project/a.astro");
    assert.match(message, /check that the script is not `is:inline`/);
  });
});
