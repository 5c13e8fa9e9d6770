import type {
  Formatted,
  LintRequest,
  LintResult,
  NewText,
  Protection,
  ProtectRequest,
  Refactoring,
} from "../../eslint-plugin/standalone/index.js";

/** What the worker can be asked. */
export interface LintService {
  lint(request: LintRequest): LintResult;
  refactorings(request: LintRequest & { offset: number }): Refactoring[];
  protect(request: ProtectRequest): Promise<Protection>;
  format(request: NewText): Promise<Formatted>;
  sourceFiles(request: { folder: string; exclude: string[] }): string[];
}

export type Method = keyof LintService;
export type ToWorker = { method: Method; argument: unknown };
export type FromWorker = { result: unknown } | { error: string };
