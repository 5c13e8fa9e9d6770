import {
  callOf,
  closest,
  dottedName,
  isCall,
  isFunction,
  keyOf,
  type Node,
  ownCode,
  propertyOf,
  wrapped,
} from "../analysis/ast.js";
import { relativePath } from "../analysis/files/paths.js";
import { fileOf, readsOf, variableOf } from "../analysis/files/source-file.js";
import type { Project } from "../analysis/project.js";
import type { Retry } from "../analysis/retries/retry.js";
import { functionUsesElsewhere } from "../analysis/values/importers.js";
import { usesOf } from "../analysis/values/uses.js";
import { llmCallsReached } from "../analysis/work/reached.js";
import { packageFolderOf } from "./policy-file.js";
import { nameOfCall } from "./run-names/code-name.js";
import { nameOfFile } from "./run-names/file-name.js";

// Code that is reported, but that a bulk fix leaves alone.

/** Below a folder of routes, such a name is part of an address. */
const TEST_FOLDER =
  /(^|\/)(__\w+__|(?<!\b(api|pages|routes|app)\/.*)(tests?|e2e|specs?|evals?|bench(marks?)?|fixtures))\//i;
const TEST_FILE =
  /(\.(test|spec|e2e|eval|bench)|_test|^(\w+\/)?(test|eval|bench(mark)?)(s|[_-][^/]+)?)\.\w+$/i;
const TEST_RUNNER = /^(vitest|node:test|bun:test|mocha|@jest\/globals|@playwright\/test|evalite)$/;
const VENDOR =
  "(open|router|azure|anthropic|claude|gemini|google|groq|ollama|ai|llm|api|custom|local|user|model|provider|service)";
const PROBED =
  "(keys?|credentials|connection|connectivity|config|provider|status|health|availability|models?)";
const PROBE_NAME = new RegExp(
  `^(ping|probe|health(check)?)${VENDOR}*${PROBED}?$|^(test|check|validate|verify)${VENDOR}*${PROBED}$`,
  "i",
);

/** Whether the linted file is a test, an eval or a benchmark. */
export function isTestFile({ absolutePath, cwd, file }: Project): boolean {
  const name = relativePath(packageFolderOf(absolutePath) ?? cwd, absolutePath);
  return (
    TEST_FOLDER.test(name) ||
    TEST_FILE.test(name) ||
    file.statements.some((node) => node.type === "ImportDeclaration" && TEST_RUNNER.test(node.source.value))
  );
}

/** Whether the code times a call or says that it has worked, and never reads its answer. */
function onlyObserves(call: Node): boolean {
  const awaited = wrapped(call).parent!;
  const holder = awaited.type === "AwaitExpression" ? wrapped(awaited).parent! : undefined;
  const variable = holder?.type === "VariableDeclarator" ? variableOf(holder.id) : undefined;
  const isUnread = variable
    ? readsOf(variable).every(({ parent }) => /^(ok|status\w*|headers)$/.test(keyOf(parent!) ?? ""))
    : holder?.type === "ExpressionStatement";
  const tells = (node: Node): boolean =>
    node.range[0] > call.range[1] &&
    (/^((Date|performance)\.now|\w+\.ok)$/.test(dottedName(node)) ||
      (node.type === "Literal" && node.value === true && node.parent.type !== "AssignmentExpression"));
  const runsTools = isCall(call) && propertyOf(call.arguments[0], "tools");
  return isUnread && !runsTools && ownCode(closest(call, isFunction) ?? fileOf(call).ast).some(tells);
}

/** Whether a call or a retry is there to find out if a key or a model works, or how fast. A policy would hide that. */
export function isProbe({ cwd }: Project, node: Node): boolean {
  const { path } = fileOf(node);
  const name = nameOfCall(node).name ?? nameOfFile(packageFolderOf(path) ?? cwd, path);
  return PROBE_NAME.test(name.replace(/.*[./]|[-_]/g, "")) || onlyObserves(node);
}

/** Whether a retry repeats a call to a model, itself or for one of its callers. */
export function retriesModel({ searcher }: Project, { node, written, configured }: Retry): boolean {
  const scope = written?.scope ?? node;
  const helper = isFunction(scope) ? scope : closest(scope, isFunction);
  const callers = (): Node[] =>
    (helper ? [...usesOf(searcher, helper), ...functionUsesElsewhere(searcher, helper)] : []).flatMap(
      (use) => callOf(use)?.arguments ?? [],
    );
  const reachesModel = (code: Node): boolean => llmCallsReached(searcher, code).length > 0;
  return configured === "policy" || reachesModel(scope) || callers().some(reachesModel);
}
