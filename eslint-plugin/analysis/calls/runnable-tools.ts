import {
  ACTIVE_OPTIONS,
  CHOICE_OPTIONS,
  HANDING_BACK_OPTIONS,
  IGNORES_TOOLS,
  ONLY_PLANS,
  RESUMING_OPTIONS,
} from "../../sdks/tools.js";
import { type CallLike, closest, isFunction, type Node } from "../ast.js";
import type { Project } from "../project.js";
import { memberOf } from "../values/members.js";
import { isSet, optionOf } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { callsOf } from "../values/uses.js";
import { externalsIn, isSame, type Value } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";
import { argumentsBehind } from "./settings.js";
import { allAre, comesWithCode, holdsPackagedTool, holdsToolWithCode } from "./tool-code.js";

// `runsTools` says whether a call may run tools, which is enough to hold back an edit. A finding needs certainty.

/** The path of the option with the tools that the SDK runs. Absent if its table says that it runs none. */
function toolsPathOf({ sdk, shape, method }: LlmCall): string | undefined {
  if (sdk.callableTools) return sdk.callableTools.list;
  return shape === "agent" || (sdk.toolOptions && !IGNORES_TOOLS.test(method)) ? "tools" : undefined;
}

/** The arguments in which a call's tools may be given, from the call's own to its agent's. */
function optionsBehind(project: Project, call: LlmCall): Node[] {
  const onlyPlans = ({ callee }: CallLike): boolean =>
    externalsIn(resolve(project, callee)).some(({ module, path }) => ONLY_PLANS.test(`${module} ${path}`));
  return argumentsBehind({ ...call, agents: call.agents?.filter((made) => !onlyPlans(made)) });
}

/** Whether a list of active tools certainly names one that is run. */
function activatesRunnable(project: Project, names: Value, tools: Value[]): boolean {
  if (names.kind !== "array") return false;
  return names.node.elements.some(
    (name) =>
      name?.type === "Literal" &&
      allAre(memberOf(project, tools, String(name.value)), (tool) => comesWithCode(project, tool)),
  );
}

function allowsTools(project: Project, choice: Value): boolean {
  const modes = choice.kind === "object" ? memberOf(project, [choice], "type") : [choice];
  return allAre(modes, (mode) => mode.kind === "constant" && mode.value !== "none");
}

/** Whether these options may keep the tools from being run, or from being run again. */
function maySwitchOff(project: Project, { sdk }: LlmCall, options: Node, tools: Value[]): boolean {
  const option = (path: string): Value[] => optionOf(project, options, path);
  if (sdk.callableTools)
    return option(sdk.callableTools.offSwitch).some((value) => value.kind !== "constant" || value.value);
  return (
    CHOICE_OPTIONS.flatMap(option).some((choice) => !allowsTools(project, choice)) ||
    ACTIVE_OPTIONS.flatMap(option).some((names) => !activatesRunnable(project, names, tools)) ||
    [...RESUMING_OPTIONS, ...HANDING_BACK_OPTIONS].flatMap(option).length > 0
  );
}

/**
 * Whether the tools reach `place` from some callers of its function and not from others. A parameter's values are
 * those of all its callers together, so there is no telling whether the caller that is retried gives any.
 */
function dependsOnCaller(project: Project, place: Node, path: string, tools: Value[]): boolean {
  const fn = closest(place, isFunction);
  if (!fn) return false;
  const givesTools = (caller: CallLike): boolean =>
    caller.arguments
      .flatMap((argument) => [...resolve(project, argument), ...optionOf(project, argument, path)])
      .some((given) => tools.some((list) => isSame(list, given)));
  return project.once(dependsOnCaller, place, false, true, () => {
    const callers = callsOf(project, fn);
    const givers = callers.filter(givesTools);
    if (givers.length > 0 && givers.length < callers.length) return true;
    return givers.some((caller) => dependsOnCaller(project, caller, path, tools));
  });
}

/** Whether it is certain that the call is given a tool which the SDK runs itself. */
export function hasRunnableTools(project: Project, call: LlmCall): boolean {
  const path = toolsPathOf(call);
  if (!path) return false;
  const candidates = optionsBehind(project, call);
  const holder = candidates.find((options) => isSet(project, options, path));
  if (!holder) return false;

  // Not `optionOf`, which leaves out the `undefined` of `isFirst ? tools : undefined`.
  const tools = path
    .split(".")
    .reduce((owners, name) => memberOf(project, owners, name), resolve(project, holder));
  const isRun = (list: Value): boolean =>
    holdsToolWithCode(project, list) || (call.shape === "agent" && holdsPackagedTool(project, list));
  if (!allAre(tools, isRun) || dependsOnCaller(project, holder, path, tools)) return false;

  // An agent's prompt is an argument too, and may be unseen. So of the others, only those with a choice count.
  const hasChoice = (options: Node): boolean => CHOICE_OPTIONS.some((name) => isSet(project, options, name));
  return ![holder, ...candidates.filter(hasChoice)].some((options) =>
    maySwitchOff(project, call, options, tools),
  );
}
