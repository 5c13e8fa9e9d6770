import { PACKAGE } from "../../settings.js";
import { returnsOf, unwrap } from "../ast.js";
import type { Project } from "../project.js";
import { elementsOf } from "../values/members.js";
import { isSet, optionOf } from "../values/options.js";
import type { Value } from "../values/value.js";
import { functionWritten, ignores } from "./context.js";
import { fallbackCallsOf, type Run } from "./runs.js";

/** Whether a handler is there for the input that it returns. Another may renew a token, or change its input in place. */
function onlyMakesInput(handler: Value): boolean {
  if (handler.kind === "external") return handler.module === PACKAGE;
  if (handler.kind !== "function" || handler.node.body.type === "BlockStatement") return false;
  const [result] = returnsOf(handler.node);
  return /^(TemplateLiteral|(Array|Object|Binary)Expression)$/.test(unwrap(result!).type);
}

/** The option, `adapt` or `input`, that has no effect because none of the run's tiers reads `input`. */
export function optionLostWithInput(project: Project, run: Run): "adapt" | "input" | undefined {
  const isAdapted = isSet(project, run.options, "adapt");
  if (!isAdapted && !isSet(project, run.options, "input")) return undefined;
  const isIgnored = [run.callback, ...fallbackCallsOf(project, run)].every(
    (callback) => callback && ignores(functionWritten(callback), "input"),
  );
  if (!isIgnored) return undefined;
  const adapt = optionOf(project, run.options, "adapt");
  if (!adapt.length) return "input";
  return elementsOf(project, adapt).some(onlyMakesInput) ? "adapt" : undefined;
}
