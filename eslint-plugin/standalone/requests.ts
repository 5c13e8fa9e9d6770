import { type Edit, isAutomatic, type Offer } from "../fixes/edit.js";
import type { Fallback } from "../fixes/fallback/providers.js";
import type { PluginSettings } from "../settings.js";
import type { Links } from "./related-files.js";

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
  /** Asks how far this model is from each call. */
  fallback?: Fallback;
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
  /** What it is in, if a bulk fix leaves that alone. */
  bystander?: keyof typeof BYSTANDERS;
}

const BYSTANDERS = {
  test: "it is in a test, an eval or a benchmark",
  probe: "it is a probe, whose failures a policy would hide",
  "no model": "it retries no call to a model",
};

/** Whether a bulk fix mends the finding with no more said. */
export function isFixable({ bystander, offers }: Problem): boolean {
  return !bystander && isAutomatic(offers[0]);
}

/** Why a finding was not fixed in bulk. */
export function whyLeft({ refusal, bystander, offers: [offer] }: Problem): string {
  if (bystander) return BYSTANDERS[bystander];
  if (!offer) return refusal ?? "no edit is known for it";
  return offer.check
    ? `the edit "${offer.title}" is not automatic: check that ${offer.check}`
    : "the file has more edits than are made at one time";
}

/** A call to a model, from its start to the end of what is called. A stack frame points somewhere in between. */
export interface KnownCall {
  start: Position;
  end: Position;
  /** The function that it is in. */
  name?: string;
  isTest: boolean;
}

/** The offsets of a run, a policy or an LLM call, inside which refactorings may be on offer. */
export type Spot = readonly [start: number, end: number];

export interface Refactoring {
  title: string;
  edits: readonly Edit[];
}

export interface FileToProtect extends LintRequest {
  /** The starts of findings that are to stay as they are. */
  except?: Position[];
  /** The user has named it, so that suggestions are taken in its tests and probes too. */
  isNamed?: boolean;
  /** What `lint` gives for it, if that is known. */
  result?: LintResult;
}

export interface ProtectRequest {
  files: FileToProtect[];
  /** The text of files that are open and not saved, by path. */
  unsaved?: Record<string, string>;
  /** Whether the project's own Prettier may be run. It loads the project's config and plugins. */
  isTrusted: boolean;
  /** Whether retries and runs are mended too, and not only bare calls. */
  allRules?: boolean;
  /** Whether the edits that need a look are made too. */
  suggestions?: boolean;
  /** Whether a policy is declared in each file that needs one, in place of one for each package. */
  declaresPolicies?: boolean;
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

/** A file's text, with no byte order mark. A new file has no `before`. */
export interface Change extends NewText, Formatted {
  cwd: string;
  /** The title of each offer that was taken. */
  applied: string[];
}

/** A finding that stays, at its place after the edits. */
export interface Left {
  file: string;
  problem: Problem;
  reason: string;
}

export interface Protection {
  /** New policies come first, so that no file ever imports one that is not there. */
  changes: Change[];
  left: Left[];
  /** An edit uses a policy that has no fallback. */
  lacksFallback: boolean;
  /** For a fallback: the calls that it reaches, and those that it does not. */
  reached: Left[];
  unreached: Left[];
}

export interface LintResult {
  problems: Problem[];
  spots: Spot[];
  /** For a request's fallback: each call, with the next edit towards it or a refusal, or neither if it is reached. */
  reach?: Problem[];
  /** Why the file was not linted: a syntax error, or its size. */
  skipped?: string;
  /** The rules that the settings turn off. */
  rulesOff?: string[];
}

/** With no text, the file is read from the disk. */
export type FileToLint = Omit<LintRequest, "text"> & { text?: string };

export interface BatchResult extends LintResult {
  /** What was linted, if it has findings or calls for a fallback to reach. */
  text?: string;
  /** It has no finding, whatever other files hold. */
  isPlain?: boolean;
  links?: Links;
  /** It was skipped for settings that cannot be used. */
  hasBadSettings?: boolean;
}

/** A request that a drill has seen follow a failure. */
export interface Sequel {
  /** Where the failed one was waited for, if that is known. */
  from?: Position;
  to: Position;
  /** It leaves out some of what the failed one has asked. */
  isReworded: boolean;
}
