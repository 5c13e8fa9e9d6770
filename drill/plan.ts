// What a drill tells the processes of its command, through their environment.
import { type DrillFault, FAULT_KINDS, parseFaults } from "../runtime/faults.js";

export const DEFAULT_PATIENCE_MS = 90_000;

/** No vendor fails in a way that is not known. */
const DRILL_KINDS = FAULT_KINDS.filter((kind) => kind !== "unknown");

export interface Plan {
  /** Where each process writes its events. The drill is over once this is gone. */
  folder: string;
  faults: DrillFault[];
  patienceMs: number;
}

/** Why a fault cannot be drilled, if it cannot. */
export function faultProblem(text: string): string | undefined {
  const faults = parseFaults(text, 1);
  if (faults?.every(({ kind }) => kind !== "unknown") && faults.some(({ share }) => share > 0))
    return undefined;
  return `"${text}" is no fault. Write kind[:share][@selector], as in overloaded@openai or rate_limit:0.3, with shares above 0 and 1 at most in all. The kinds are ${DRILL_KINDS.join(", ")}.`;
}

export function variablesFor(folder: string, fault: string, patienceMs: number): Record<string, string> {
  return { RECOURSE_TRACE_DIR: folder, RECOURSE_DRILL: fault, RECOURSE_PATIENCE_MS: String(patienceMs) };
}

export function planIn(env: NodeJS.ProcessEnv): Plan | undefined {
  const { RECOURSE_TRACE_DIR: folder, RECOURSE_DRILL: fault = "", RECOURSE_PATIENCE_MS: patience } = env;
  if (!folder) return undefined;
  return { folder, faults: parseFaults(fault, 1) ?? [], patienceMs: Number(patience) || DEFAULT_PATIENCE_MS };
}
