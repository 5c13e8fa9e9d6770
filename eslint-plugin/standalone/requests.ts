import type { Edit, Offer } from "../fixes/edit.js";
import type { PluginSettings } from "../settings.js";

export const CALL_RULE = "no-unprotected-call";

export const MAX_FILE_CHARACTERS = 2_000_000;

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

/** Why a finding was not fixed in bulk. */
export function whyLeft({ refusal, offers: [offer] }: Problem): string {
  if (!offer) return refusal ?? "no edit is known for it";
  return offer.check
    ? `the edit "${offer.title}" is not automatic: check that ${offer.check}`
    : "the file has more edits than are made at one time";
}

/** The offsets of a run or an LLM call, inside which refactorings may be on offer. */
export type Spot = readonly [start: number, end: number];

export interface Refactoring {
  title: string;
  edits: readonly Edit[];
}

export interface ProtectRequest extends LintRequest {
  /** Whether the project's own Prettier may be run. It loads the project's config and plugins. */
  isTrusted: boolean;
  /** Whether retries and runs are mended too, and not only bare calls. */
  allRules?: boolean;
  /** The starts of findings that are to stay as they are. */
  except?: Position[];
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
  /** The title of each offer that was taken. */
  applied: string[];
  /** The findings that remain, at their places after the edits. */
  left: Problem[];
}

export interface LintResult {
  problems: Problem[];
  spots: Spot[];
  /** Why the file was not linted: a syntax error, or its size. */
  skipped?: string;
  /** The rules that the settings turn off. */
  rulesOff?: string[];
}
