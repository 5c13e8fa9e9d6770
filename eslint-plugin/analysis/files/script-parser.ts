import { createRequire } from "node:module";
import type { TSESLint } from "@typescript-eslint/utils";

export type Parser = TSESLint.Parser.LooseParserModule;

const COMPONENT_PARSER = /^(vue|svelte|astro)-eslint-parser$/;

/** A parser, or the name of its package. */
type Choice = Parser | string;

function isChoice(option: unknown): option is Choice {
  return typeof option === "string" || "parseForESLint" in Object(option) || "parse" in Object(option);
}

/** `parserOptions.parser` is one choice, or one for each language. TypeScript's reads JavaScript too. */
function choiceIn(option: unknown): Choice | undefined {
  const { ts, typescript, js } = Object(option) as Record<string, unknown>;
  return [option, ts, typescript, js].find(isChoice);
}

/**
 * The parser for the other files that `linted` leads to. A framework's parser would take them for markup, so
 * this is the one that it hands its scripts to: that of `parserOptions.parser`, or else ESLint's default.
 */
export function scriptParserOf(
  { parser, parserOptions }: TSESLint.FlatConfig.LanguageOptions,
  linted: string,
): Parser | undefined {
  if (!COMPONENT_PARSER.test(parser?.meta?.name ?? "")) return parser;
  const choice = choiceIn(parserOptions?.parser);
  if (typeof choice === "object") return choice;
  try {
    const require = createRequire(linted);
    return (choice ? require(choice) : createRequire(require.resolve("eslint"))("espree")) as Parser;
  } catch {
    // ESLint is installed outside the project. Vue's parser, at least, reads plain JavaScript.
    return parser;
  }
}
