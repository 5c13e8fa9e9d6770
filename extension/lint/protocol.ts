import type {
  AdviceEdits,
  AdviceRequest,
  BatchResult,
  Edit,
  FileToLint,
  KnownCall,
  LintRequest,
  LintResult,
  Position,
  ProtectedCall,
  Protection,
  ProtectRequest,
  Refactoring,
  Sequel,
} from "../../eslint-plugin/standalone/index.js";

/** What the worker can be asked. */
export interface LintService {
  lint(request: LintRequest): LintResult;
  lintBatch(files: FileToLint[]): Promise<BatchResult[]>;
  refactorings(request: LintRequest & { offset: number }): Refactoring[];
  adviceEdits(request: AdviceRequest): AdviceEdits | undefined;
  disableEdit(request: LintRequest & { rule: string; start: Position }): Edit | undefined;
  outline(request: LintRequest): ProtectedCall[] | undefined;
  knownCalls(request: LintRequest): KnownCall[];
  recovers(request: LintRequest & Sequel): boolean;
  protect(request: ProtectRequest): Promise<Protection>;
  sourceFiles(request: { folder: string; exclude: string[] }): string[];
}

export type Method = keyof LintService;
export type ToWorker = { method: Method; argument: unknown };
export type Reply = { result: unknown } | { error: string };
/** Before its reply, a long request tells which file it has come to. */
export type FromWorker = Reply | { file: string };
