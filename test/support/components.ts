import { transform as compileAstro } from "@astrojs/compiler";
import { compileScript, parse as parseVue } from "@vue/compiler-sfc";
import * as astro from "astro-eslint-parser";
import { transformSync } from "esbuild";
import { Linter } from "eslint";
import assert from "node:assert/strict";
import path from "node:path";
import * as svelte from "svelte-eslint-parser";
import { compile as compileSvelte } from "svelte/compiler";
import ts from "typescript-eslint";
import * as vue from "vue-eslint-parser";
import plugin from "../../eslint-plugin/index.js";
import { lint, protect } from "../../eslint-plugin/standalone/index.js";

const PARSERS = { vue, svelte, astro };
const COMPILERS = {
  vue(code) {
    const { descriptor, errors } = parseVue(code);
    assert.deepEqual(errors, []);
    return compileScript(descriptor, { id: "a" }).content;
  },
  svelte: (code) => compileSvelte(code, {}).js.code,
  async astro(code) {
    const compiled = await compileAstro(code);
    assert.deepEqual(compiled.diagnostics, []);
    return compiled.code;
  },
};

/** Compiles with the framework's own compiler. Astro's does not check the script, so its output is parsed too. */
export async function assertCompiles(kind, code) {
  transformSync(await COMPILERS[kind](code.replace(/^\uFEFF/, "")), { loader: "ts" });
}

function configFor(file, { scriptParser = { parser: ts.parser }, rules } = {}) {
  const kind = path.extname(file).slice(1);
  return {
    ...plugin.configs.recommended,
    ...(rules && { rules }),
    files: [`**/*.${kind}`],
    languageOptions: {
      parser: PARSERS[kind] ?? ts.parser,
      parserOptions: { ...scriptParser, tsconfigRootDir: path.dirname(file) },
    },
  };
}

function withoutSyntaxError(messages) {
  assert.deepEqual(
    messages.filter(({ fatal }) => fatal),
    [],
  );
  return messages;
}

const eslint = {
  readsMarkup: true,
  lint(file, text, options) {
    const messages = new Linter({ cwd: path.dirname(file) }).verify(text, configFor(file, options), file);
    return withoutSyntaxError(messages).map(({ message, line, column, suggestions = [] }) => ({
      message,
      place: `${line}:${column}`,
      titles: suggestions.map(({ desc }) => desc),
    }));
  },
  fix(file, text) {
    const rules = { "llm-recourse/no-unprotected-call": ["error", { autofix: true }] };
    const linter = new Linter({ cwd: path.dirname(file) });
    const { output, messages } = linter.verifyAndFix(text, configFor(file, { rules }), file);
    return { output, messages: withoutSyntaxError(messages) };
  },
};

const editor = {
  readsMarkup: false,
  lint(file, text) {
    const { problems, skipped } = lint({ file, text, cwd: path.dirname(file) });
    assert.equal(skipped, undefined);
    return problems.map(({ message, start, offers }) => ({
      message,
      place: `${start.line + 1}:${start.character + 1}`,
      titles: offers.map(({ title }) => title),
    }));
  },
  async fix(file, text) {
    // An editor keeps the byte order mark out of a document's text, and puts it back when it saves.
    const [, bom, body] = /^(\uFEFF?)([^]*)/.exec(text);
    const files = [{ file, text: body, cwd: path.dirname(file) }];
    const { changes, left } = await protect({ files, isTrusted: false, declaresPolicies: true });
    return { output: bom + (changes[0]?.text ?? body), messages: left.map(({ problem }) => problem) };
  },
};

/** The two ways in which a component is read, which have to agree about its scripts. */
export const LINTERS = { "in ESLint": eslint, "in the editor": editor };
