import { Linter } from "eslint";
import path from "node:path";
import ts from "typescript-eslint";
import plugin from "../../eslint-plugin/index.js";
import { mayHaveFindings } from "../../eslint-plugin/standalone/screen/index.js";

export const OPENAI = 'import OpenAI from "openai";\nconst openai = new OpenAI();\n';
export const SLEEP = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));\n";

export function configFor({
  settings = {},
  parser = ts.parser,
  cwd = "/project",
  rules,
  sourceType = "module",
} = {}) {
  const languageOptions = {
    sourceType,
    parserOptions: { tsconfigRootDir: cwd, ecmaFeatures: { jsx: true } },
    ...(parser && { parser }),
  };
  return [
    {
      ...plugin.configs.strict,
      files: ["**/*.{js,jsx,cjs,mjs,ts,tsx}"],
      languageOptions,
      settings: { "llm-recourse": settings },
      ...(rules && { rules }),
    },
  ];
}

/** Lints with real ESLint, and throws on a syntax error. `parser: null` means espree. */
export function lint(code, { file = "file.ts", cwd = "/project", linter = Linter, ...options } = {}) {
  const messages = new linter({ cwd }).verify(code, configFor({ cwd, ...options }), path.resolve(cwd, file));
  const fatal = messages.find((message) => message.fatal || !message.ruleId);
  if (fatal) throw new Error(`line ${fatal.line}: ${fatal.message}\n${code}`);
  // So every finding in any test also shows that the command line does not pass over its file.
  if (messages.length && !mayHaveFindings({ text: code, file: path.resolve(cwd, file), cwd, ...options }))
    throw new Error(`The screen holds back a file with findings:\n${code}`);
  return messages.map((message) => ({ ...message, rule: message.ruleId.split("/")[1] }));
}

export const rulesBroken = (code, options) =>
  lint(code, options)
    .map(({ rule }) => rule)
    .sort();

export function applySuggestion(code, { fix }) {
  const bom = code.startsWith("\uFEFF") ? 1 : 0;
  return code.slice(0, fix.range[0] + bom) + fix.text + code.slice(fix.range[1] + bom);
}

/** Applies the first suggestion whose title matches. */
export function fix(code, title = /./, options) {
  const messages = lint(code, options);
  const suggestion = messages
    .flatMap(({ suggestions = [] }) => suggestions)
    .find(({ desc }) => title.test(desc));
  if (!suggestion)
    throw new Error(`No suggestion matches ${title}: ${messages.map(({ message }) => message).join(" | ")}`);
  return applySuggestion(code, suggestion);
}

/** Applies preferred suggestions until none is left. */
export function fixAll(code, options) {
  for (let round = 0; round < 12; round++) {
    const [suggestion] = lint(code, options).flatMap(({ suggestions = [] }) => suggestions);
    if (!suggestion) return code;
    code = applySuggestion(code, suggestion);
  }
  throw new Error(`The fixes do not converge:\n${code}`);
}

/** What `eslint --fix` leaves, with `autofix` on for every rule. */
export function autofix(code, { file = "file.ts", cwd = "/project", postprocess, ...options } = {}) {
  const rules = Object.fromEntries(
    Object.keys(plugin.configs.strict.rules).map((rule) => [rule, ["error", { autofix: true }]]),
  );
  const { output, messages } = new Linter({ cwd }).verifyAndFix(code, configFor({ cwd, rules, ...options }), {
    filename: path.resolve(cwd, file),
    postprocess,
  });
  if (messages.some(({ fatal }) => fatal)) throw new Error(`The fixed code does not parse:\n${output}`);
  return output;
}

/** As `autofix`, but each finding gets its automatic edit at the call, and none on a client or a model. */
export function autowrap(code, options) {
  const isAtCall = ({ desc }) => /^(Wrap|Send the request) /.test(desc) && !desc.includes("(check that");
  const postprocess = ([messages]) =>
    messages.map((message) => ({ ...message, fix: message.suggestions?.find(isAtCall)?.fix }));
  return autofix(code, { ...options, postprocess });
}
