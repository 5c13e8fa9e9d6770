import {
  ACTIVITIES,
  NO_RETRY_COUNTS,
  type Platform,
  PLATFORMS,
  RETRY_OPTIONS,
  STEP_DIRECTIVE,
} from "../../sdks/platforms.js";
import {
  type Call,
  type CallLike,
  closest,
  descendants,
  dottedName,
  type FunctionNode,
  isCall,
  isCallOf,
  isClass,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  propertyOf,
} from "../ast.js";
import { isSwitchedOn } from "../calls/settings.js";
import { hasRelease } from "../files/manifests.js";
import { fileOf, lookUp, type SourceFile } from "../files/source-file.js";
import type { Project } from "../project.js";
import { isSet, optionOf, soleConstant } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, functionsIn, type Value } from "../values/value.js";
import { llmCallsReached } from "../work/reached.js";
import { chooseWork, possibleWork } from "../work/work.js";
import { statusRepeatedBy } from "./callbacks.js";
import type { Retry } from "./retry.js";

// Retries that the code does not make itself, but leaves to a workflow engine or a queue.

function platformOf(project: Project, { callee }: CallLike): Platform | undefined {
  const callees = externalsIn(resolve(project, callee));
  return PLATFORMS.find(
    ({ modules, path, spelling }) =>
      callees.some((value) => modules.test(value.module) && path.test(value.path)) ||
      (callees.length > 0 && spelling?.test(dottedName(callee))),
  );
}

/** Whether the call's own options turn retries on or off. Absent if they say nothing. */
function retrySwitchOf(project: Project, call: CallLike): boolean | undefined {
  for (const options of call.arguments) {
    const name = RETRY_OPTIONS.find((option) => isSet(project, options, option));
    // In text it is a button's label.
    if (!name || typeof soleConstant(optionOf(project, options, name)) === "string") continue;
    const isOff = ([field, count]: [string, number]): boolean =>
      soleConstant(optionOf(project, options, `${name}.${field}`)) === count;
    return isSwitchedOn(project, options, name) && !Object.entries(NO_RETRY_COUNTS).some(isOff);
  }
  return undefined;
}

/** Whether an option allows more than a single attempt. A count that is computed may only be logged or stored. */
function allowsRetries(project: Project, { value, parent }: NodeOf<"Property">): boolean {
  const allows = (given: Value): boolean =>
    given.kind === "constant" ? Number(given.value) > 1 : given.kind === "object";
  return resolve(project, value).some(allows) || propertyOf(parent, "backoff") !== undefined;
}

/** Whether any file calls a method of this name, or sets such an option. */
function isTurnedOnAnywhere(project: Project, name: string): boolean {
  const turnsOn = (node: Node): boolean =>
    keyOf(node) === name && (node.type === "Property" ? allowsRetries(project, node) : isCall(node.parent));
  return project.once(isTurnedOnAnywhere, name, false, false, () =>
    project.filesWhere((text) => text.includes(name)).some(({ ast }) => descendants(ast).some(turnsOn)),
  );
}

/** Whether the functions that `call` is handed are run again when they fail. */
export function retriesWhatItIsHanded(project: Project, call: CallLike): boolean {
  return project.once(retriesWhatItIsHanded, call, false, false, () => {
    const chosen = retrySwitchOf(project, call);
    if (chosen !== undefined) return chosen;
    const platform = platformOf(project, call);
    return (
      platform !== undefined && (!platform.turnedOnBy || isTurnedOnAnywhere(project, platform.turnedOnBy))
    );
  });
}

function holdsActivities(project: Project, file: SourceFile): boolean {
  const namesModule = (node: Node): boolean => node.type === "Literal" && node.value === ACTIVITIES.module;
  const sources = [
    ...file.ast.body.flatMap((node) => (node.type === "ImportDeclaration" ? node.source : [])),
    ...file.calls.flatMap((call) => (isCallOf(call, "require") ? call.arguments : [])),
  ];
  return (
    sources.some(namesModule) ||
    (ACTIVITIES.file.test(file.path) && hasRelease(project, ACTIVITIES.package, "0") === true)
  );
}

/** Whether a platform retries a function because of its directive, its file or its class's decorator. */
export function isRetriedStep(project: Project, fn: FunctionNode): boolean {
  const isDirective = (node: Node | undefined): boolean =>
    node?.type === "ExpressionStatement" && node.directive === STEP_DIRECTIVE;
  const file = fileOf(fn);
  const owner = fn.parent.type === "MethodDefinition" ? closest(fn, isClass) : undefined;
  return (
    isDirective(fn.body.type === "BlockStatement" ? fn.body.body[0] : undefined) ||
    isDirective(file.ast.body[0]) ||
    project.once(holdsActivities, file, false, false, () => holdsActivities(project, file)) ||
    (owner?.decorators ?? []).some(
      ({ expression }) => isCall(expression) && retriesWhatItIsHanded(project, expression),
    )
  );
}

function isImportedAnywhere(project: Project, name: string): boolean {
  return project.filesWhere((text) => text.includes(name)).some(({ ast }) => lookUp(ast, name));
}

export const JUDGED_NAMES: ReadonlySet<string> = new Set(
  PLATFORMS.flatMap(({ count }) => count?.method ?? []),
);

/** A step whose author has written out how often it is retried. A platform spreads its own waits. */
export function platformRetry(project: Project, node: Call): Retry | undefined {
  const platform = JUDGED_NAMES.has(lastName(node.callee)) ? platformOf(project, node) : undefined;
  if (!platform?.count) return undefined;
  const { count, stopsWith } = platform;
  const written = soleConstant(
    node.arguments.flatMap((options) =>
      isSet(project, options, count.option) ? optionOf(project, options, count.option) : [],
    ),
  );
  const attempts = Number(written) + (count.counts === "retries" ? 1 : 0);
  const [fn] = functionsIn(
    node.arguments.flatMap((given) => [...resolve(project, given), ...optionOf(project, given, "execute")]),
  );
  if (!(attempts > 1) || !fn) return undefined;
  const work = chooseWork(project, possibleWork(fn.body, true), fn);
  const canStop =
    !stopsWith || lookUp(fn, stopsWith) !== undefined || isImportedAnywhere(project.searcher, stopsWith);
  return {
    node,
    subject: count.subject,
    isRemote: true,
    repeatsStatus:
      canStop || work?.kind !== "llm"
        ? undefined
        : statusRepeatedBy(project, { fn, work }, { predicates: [], hooks: [] }),
    stopsWith,
    wait: "unknown",
    attempts: () => attempts,
    llmCalls: () => llmCallsReached(project, fn),
  };
}
