// Running a command under a drill or a watch, and judging its calls: the only file here that other folders import.

export { DEFAULT_PATIENCE_MS, faultProblem } from "./plan.js";
export { Session } from "./session.js";
export { type CallVerdict, failsDrill, type Judgement, type Verdict } from "./verdicts/judge.js";
export type { Sources } from "./verdicts/sources.js";
