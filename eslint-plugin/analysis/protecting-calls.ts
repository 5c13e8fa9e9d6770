import { type Call, lastName, receiverOf } from "./ast.js";
import type { Project } from "./project.js";
import { originOf } from "./values/origin.js";

export type Route = "run" | "protectedFetch" | "policyMiddleware";

/** By the name alone, since a policy may come from anywhere. So `db.run()` passes too. */
export function routeOf(call: Call): Route | undefined {
  const name = receiverOf(call) ? lastName(call.callee) : originOf(call.callee).name;
  if (name === "protectedFetch" || name === "policyMiddleware") return name;
  return /^(run|track|stream)$/.test(name) ? "run" : undefined;
}

/** The calls that a run's site can point at, in the order in which their arguments begin. */
export function protectingCallsIn({ file }: Project): Call[] {
  return file.calls
    .filter((call) => call.arguments.length > 0 && routeOf(call))
    .sort((a, b) => a.callee.range[1] - b.callee.range[1]);
}
