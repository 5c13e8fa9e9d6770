// What a drill tells the processes of its command, through their environment.
import { type RandomFault, FAULT_KINDS, parseFaults } from "../runtime/faults.js";
import { parseJson } from "../runtime/shape.js";

export const DEFAULT_PATIENCE_MS = 90_000;

/** No vendor fails in a way that is not known. */
const DRILL_KINDS = FAULT_KINDS.filter((kind) => kind !== "unknown");

export interface Plan {
  /** Where each process writes its events. */
  folder: string;
  /** The id of the process that reads them. */
  owner: number;
  faults: RandomFault[];
  patienceMs: number;
}

export function faultsIn(text = ""): RandomFault[] {
  return parseFaults(text, 1) ?? [];
}

/** Why a fault cannot be drilled, if it cannot. */
export function faultProblem(text: string): string | undefined {
  const faults = faultsIn(text);
  if (faults.every(({ kind }) => kind !== "unknown") && faults.some(({ share }) => share > 0))
    return undefined;
  return `"${text}" is no fault. Write kind[:share][@selector], as in overloaded@openai or rate_limit:0.3, with shares above 0 and 1 at most in all. The kinds are ${DRILL_KINDS.join(", ")}.`;
}

export function selectorsIn(faults: RandomFault[]): string[] {
  return [...new Set(faults.flatMap(({ tier }) => tier ?? []))];
}

/** The runtime looks at `RECOURSE_DRILL` too. */
export function variablesFor(folder: string, fault: string, patienceMs: number): Record<string, string> {
  return {
    RECOURSE_TRACE: JSON.stringify({ folder, owner: process.pid, patienceMs }),
    RECOURSE_DRILL: fault,
  };
}

export function planIn({
  RECOURSE_TRACE: trace = "",
  RECOURSE_DRILL: fault,
}: NodeJS.ProcessEnv): Plan | undefined {
  const plan = parseJson(trace) as Omit<Plan, "faults"> | undefined;
  return plan && { ...plan, faults: faultsIn(fault) };
}
