import type { Offer } from "../../eslint-plugin/fixes/edit.js";
import type { PluginSettings } from "../../eslint-plugin/settings.js";

export type { Edit, Offer } from "../../eslint-plugin/fixes/edit.js";

export type Severity = "error" | "warn" | "off";

export interface LintRequest {
  text: string;
  /** An absolute path. Its extension decides the syntax. */
  file: string;
  /** The workspace folder. */
  cwd: string;
  severities?: Record<string, Severity>;
  settings?: Partial<PluginSettings>;
}

export interface Position {
  /** Both count from 0. */
  line: number;
  character: number;
}

export interface Problem {
  rule: string;
  severity: Exclude<Severity, "off">;
  message: string;
  start: Position;
  end: Position;
  offers: Offer[];
  /** Why there is no offer. */
  refusal?: string;
}

export interface LintResult {
  problems: Problem[];
  /** Why the file was not linted: a syntax error, or its size. */
  skipped?: string;
}

/** What the worker can be asked. */
export interface LintService {
  lint(request: LintRequest): LintResult;
}

export type Method = keyof LintService;
export type ToWorker = { method: Method; argument: unknown };
export type FromWorker = { result: unknown } | { error: string };
