import type { Edit, Offer } from "../fixes/edit.js";
import type { PluginSettings } from "../settings.js";

export const CALL_RULE = "no-unprotected-call";

export type Severity = "error" | "warn" | "off";

export interface LintRequest {
  text: string;
  /** An absolute path. Its extension decides the syntax. */
  file: string;
  /** The project's folder. */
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

/** The offsets of a run or an LLM call, inside which refactorings may be on offer. */
export type Spot = readonly [start: number, end: number];

export interface Refactoring {
  title: string;
  /** Each step's edits are for the text that the step before it leaves. */
  steps: (readonly Edit[])[];
}

export interface ProtectRequest extends LintRequest {
  /** Whether the project's own Prettier may be run. It loads the project's config and plugins. */
  isTrusted: boolean;
}

export interface NewText {
  file: string;
  text: string;
  /** What the file held. Only the lines that differ are formatted. */
  before?: string;
}

export interface Formatted {
  text: string;
  /** Why the project's Prettier left it as it was. */
  formatError?: string;
}

export interface Protection extends Pick<Formatted, "formatError"> {
  edits: Edit[];
  /** The calls that are still unprotected, at their places after the edits. */
  left: Problem[];
}

export interface LintResult {
  problems: Problem[];
  spots: Spot[];
  /** Why the file was not linted: a syntax error, or its size. */
  skipped?: string;
}
