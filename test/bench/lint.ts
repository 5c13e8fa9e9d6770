// What the rules add to a parse-only ESLint run, and how their time grows with a file.
// LINT_BENCH_PROJECT=<folder> measures another project in place of this one.
import { ESLint } from "eslint";
import { execFileSync } from "node:child_process";
import path from "node:path";
import ts from "typescript-eslint";
import recourse from "../../dist/esm/eslint-plugin.js";
import { ROOT } from "../support/files.js";
import { check, interleave, median } from "./report.js";

const cwd = path.resolve(process.env.LINT_BENCH_PROJECT ?? ROOT);
const base = [
  {
    files: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"],
    languageOptions: { parser: ts.parser, parserOptions: { tsconfigRootDir: cwd } },
  },
];
const eslintWith = (overrideConfig) => new ESLint({ cwd, overrideConfigFile: true, overrideConfig });
const [parseOnly, withRules] = [eslintWith(base), eslintWith([...base, recourse.configs.strict])];

// Within one run, by ESLint's own timers: two whole runs differ by more than the rules cost.
const runs = Array.from({ length: 5 }, () =>
  JSON.parse(execFileSync(process.execPath, [path.join(import.meta.dirname, "lint-run.mjs"), cwd])),
);
const added = median(runs.map((run) => run.added));
console.log(`${runs[0].files} files: the plugin adds ${(added * 100).toFixed(1)}% to the rest of a run`);
check("the rules add at most 15%", added <= 0.15);

/** Twenty lines for each call; every tenth call is in a retry loop. */
function fileWith(calls) {
  const filler = Array.from(
    { length: 12 },
    (_, line) => `  const part${line} = text.slice(${line}).trim();`,
  ).join("\n");
  const call =
    'await openai.chat.completions.create({ model: "m", messages: [{ role: "user", content: part1 }] })';
  const retried = `for (let attempt = 0; attempt < 3; attempt++) {\n    try { return ${call}; }\n    catch { await new Promise((resolve) => setTimeout(resolve, 500)); }\n  }`;
  const bare = `const completion = ${call};\n  const [choice] = completion.choices;\n  console.log(choice);\n  return choice;`;
  const functions = Array.from(
    { length: calls },
    (_, index) =>
      `/** Asks. */\nexport async function ask${index}(text: string) {\n${filler}\n  ${index % 10 ? bare : retried}\n}\n`,
  );
  return `import OpenAI from "openai";\nconst openai = new OpenAI();\n${functions.join("\n")}`;
}

const [usual, large] = [fileWith(100), fileWith(1000)];
const lint = (text, eslint) => () => eslint.lintText(text, { filePath: path.join(cwd, "generated.ts") });
const times = await interleave(
  {
    usual: lint(usual, withRules),
    large: lint(large, withRules),
    usualParse: lint(usual, parseOnly),
    largeParse: lint(large, parseOnly),
  },
  3,
);
const growth = times.large / times.usual;
console.log(
  `2,000 lines and 100 calls: ${Math.round(times.usual)} ms. Ten times that: ${growth.toFixed(1)} times as long (parsing alone: ${(times.largeParse / times.usualParse).toFixed(1)}).`,
);
check("time grows linearly (at most 12 times for 10 times the file)", growth <= 12);
