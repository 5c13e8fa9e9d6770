import path from "node:path";
import type { Linter as LinterType } from "eslint";
import { Linter } from "eslint/universal";
import { SOURCE_ENDINGS } from "../analysis/files/file-types.js";
import { isInside } from "../analysis/files/paths.js";
import { fromSources, textOf } from "../analysis/files/snapshot.js";
import { analyse, type Analysis, OPEN, type RuleContext } from "../analysis/index.js";
import { packageFolderOf } from "../fixes/policy-file.js";
import plugin from "../index.js";
import { PACKAGE } from "../settings.js";
import * as parser from "./parser.js";
import { withProjectSettings } from "./project-settings.js";
import { type LintRequest, MAX_FILE_CHARACTERS } from "./requests.js";

export interface Setup {
  linter: LinterType;
  config: LinterType.Config[];
  /** What the rules have found in the text that was linted last. Absent if it did not parse. */
  analysis(): Analysis | undefined;
}

/** The analysis of a text, with no rule run. Absent if it does not parse, or is too long. */
export function analyseText(request: LintRequest): Analysis | undefined {
  if (request.text.length > MAX_FILE_CHARACTERS) return undefined;
  const { linter, config, analysis } = setUp(request, {});
  linter.verify(request.text, config, request.file);
  return analysis();
}

/** The request for another file that an edit for `request` goes into. */
export function requestBeside(request: LintRequest, file: string, text: string): LintRequest {
  const isNear = packageFolderOf(file) === packageFolderOf(request.file);
  return withProjectSettings({ ...(isNear && request), file, text, cwd: request.cwd });
}

/** The bundled ESLint with the given rules. No config, plugin or module of the workspace is loaded. */
export function setUp(request: LintRequest, rules: LinterType.Config["rules"]): Setup {
  const { file, cwd, settings = {} } = request;
  const open: Analysis["open"] = (other) =>
    fromSources(`analysis ${other}`, () => analyseText(requestBeside(request, other, textOf(other) ?? "")));
  let analysis: Analysis | undefined;
  const keepAnalysis = {
    create: (context: unknown) => ({
      "Program:exit": () => void (analysis = analyse(context as RuleContext)),
    }),
  };
  const config = {
    files: [`**/*.{${SOURCE_ENDINGS.join()}}`],
    plugins: { [PACKAGE]: plugin, editor: { rules: { keepAnalysis } } },
    languageOptions: { parser, parserOptions: { tsconfigRootDir: cwd, jsDocParsingMode: "none", lib: [] } },
    linterOptions: { reportUnusedDisableDirectives: "off" },
    settings: { [PACKAGE]: settings, [OPEN]: open },
    rules: { ...rules, "editor/keepAnalysis": "warn" },
  } satisfies LinterType.Config;
  return {
    linter: new Linter({ cwd: isInside(cwd, file) ? cwd : path.dirname(file) }),
    config: [config],
    analysis: () => analysis,
  };
}
