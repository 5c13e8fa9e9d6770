import path from "node:path";
import type { TSESLint } from "@typescript-eslint/utils";
import { readSettings } from "../settings.js";
import { type Call, closest, isCall, isFunction } from "./ast.js";
import { clientGuardOf } from "./protection/client-guards.js";
import type { LlmCall } from "./calls/llm-call.js";
import { llmCallOf } from "./calls/recognise.js";
import { Imports, keepForImports } from "./files/imports.js";
import { scriptParserOf } from "./files/script-parser.js";
import { fileOf, SourceFile } from "./files/source-file.js";
import { Project } from "./project.js";
import { helperRetry } from "./retries/helpers.js";
import { libraryRetry } from "./retries/libraries.js";
import { cycleOfLoop } from "./retries/loops.js";
import { platformRetry } from "./retries/platforms.js";
import { innerPolicyRetry, policyRetry } from "./retries/policies.js";
import { cycleOfFunction, mayRecurse } from "./retries/recursion.js";
import { reconnectRetry } from "./retries/reconnects.js";
import type { Retry } from "./retries/retry.js";

export type RuleContext = Readonly<TSESLint.RuleContext<string, readonly unknown[]>>;

/** The key of `Analysis.open` among ESLint's settings. */
export const OPEN = "llm-recourse/open";

/** What has been found in one file. All rules share it, and each part is worked out on first use. */
export class Analysis {
  readonly project: Project;
  readonly sourceCode: Readonly<TSESLint.SourceCode>;
  /** Analyses another file, for an edit to it. ESLint can edit only the linted one, and gives no such function. */
  readonly open: ((file: string) => Analysis | undefined) | undefined;
  #llmCalls: LlmCall[] | undefined;
  #retries: Retry[] | undefined;

  constructor({ sourceCode, settings, physicalFilename, languageOptions, cwd }: RuleContext) {
    const known = fileOf(sourceCode.ast) as SourceFile | undefined;
    const file =
      known?.path === physicalFilename
        ? known
        : new SourceFile(physicalFilename, sourceCode.ast, sourceCode.scopeManager!);
    const options = readSettings(settings);
    const parser = scriptParserOf(languageOptions, path.resolve(cwd, file.path));
    this.project = new Project(
      file,
      options,
      options.followImports ? new Imports(file, parser) : undefined,
      cwd,
    );
    this.sourceCode = sourceCode;
    this.open = settings[OPEN] as Analysis["open"];
    // In a project's own ESLint, a tree depends on that project's options for the parser.
    if (this.open && parser) keepForImports(file, sourceCode.text, parser);
  }

  get llmCalls(): LlmCall[] {
    return (this.#llmCalls ??= this.project.file.calls.flatMap(
      (call) => llmCallOf(this.project, call) ?? [],
    ));
  }

  get retries(): Retry[] {
    return (this.#retries ??= [...this.#writtenRetries(), ...this.#configuredRetries()].filter(
      (retry) => retry !== undefined,
    ));
  }

  #writtenRetries(): (Retry | undefined)[] {
    const { project } = this;
    const recursions = [...mayRecurse(project, project.file)].flatMap(
      (fn) => cycleOfFunction(project, fn)?.retry ?? [],
    );
    // Several functions that restart through one error handler are one retry.
    const byHandler = new Map(recursions.map((retry) => [closest(retry.node, isFunction), retry]));
    const retries = [
      ...project.file.loops.map((loop) => cycleOfLoop(project, loop)?.retry),
      ...byHandler.values(),
    ];
    const waits = new Set(retries.flatMap((retry) => retry?.written?.waits ?? []));
    const otherCalls = project.file.calls.filter((call) => !waits.has(call));
    return [...retries, ...otherCalls.map((call) => reconnectRetry(project, call))];
  }

  #configuredRetries(): (Retry | undefined)[] {
    const { project } = this;
    const callbacks = new Map<Call, number>();
    for (const { node } of this.llmCalls) {
      for (let fn = closest(node, isFunction); fn; fn = closest(fn, isFunction)) {
        if (isCall(fn.parent) && fn.parent.callee !== fn)
          callbacks.set(fn.parent, fn.parent.arguments.indexOf(fn as never));
      }
    }
    return [
      ...project.file.calls.map(
        (call) => libraryRetry(project, call) ?? policyRetry(project, call) ?? platformRetry(project, call),
      ),
      ...[...callbacks].map(([call, index]) => helperRetry(project, call, index)),
      ...this.llmCalls.map((call) => {
        const guard = clientGuardOf(project, call);
        return guard !== true && guard?.kind === "external"
          ? innerPolicyRetry(project, call, guard)
          : undefined;
      }),
    ];
  }
}

const analyses = new WeakMap<object, { settings: unknown; analysis: Analysis }>();

export function analyse(context: RuleContext): Analysis {
  const { sourceCode, settings } = context;
  if (analyses.get(sourceCode)?.settings !== settings)
    analyses.set(sourceCode, { settings, analysis: new Analysis(context) });
  return analyses.get(sourceCode)!.analysis;
}
