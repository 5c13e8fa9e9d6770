import { SDKS } from "../../sdks/index.js";
import {
  addTo,
  type CallLike,
  callOf,
  chainedCall,
  closest,
  isAssigned,
  isCall,
  isClass,
  isFunction,
  keyOf,
  lastName,
  memoize,
  type Node,
  receiverOf,
  wrapped,
} from "../../analysis/ast.js";
import { langchainCall } from "../../analysis/calls/langchain.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { llmCallOf } from "../../analysis/calls/recognise.js";
import { fileOf, isExported, readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { type External, externalsIn } from "../../analysis/values/value.js";
import { Unsafe } from "../edit.js";

/** A client as an edit sees it: where it is made, and who would feel a change to it. */
export interface Client {
  /** Its `new` expressions: several if it is made in several branches. */
  origins: CallLike[];
  /** Its calls to a model in this file. */
  calls: LlmCall[];
  /** It is exported, handed to other code, or used for something else too. */
  isShared: boolean;
}

const PASSES_ON = /^(Await|Conditional|Logical)Expression$/;
const ONLY_TESTS = /^(If|While|Expression)Statement$|^(Unary|Binary)Expression$/;

function readsOfLocal(id: Node): Node[] | undefined {
  const variable = variableOf(id);
  return variable && !isExported(variable) ? readsOf(variable) : undefined;
}

/** The reads of a class's field, if no code outside the file can reach it. */
function readsOfField(place: Node, name: string | undefined): Node[] | undefined {
  const owner = closest(place, isClass);
  if (!owner || !name) return undefined;
  const isPrivate =
    name.startsWith("#") ||
    owner.body.body.some(
      (part) => keyOf(part) === name && "accessibility" in part && part.accessibility === "private",
    );
  const staysHere = (use: Node): boolean =>
    use.parent?.type === "NewExpression" &&
    closest(use, (node): node is Node => node.type.startsWith("Export") || isAssignedOut(node)) === undefined;
  if (!isPrivate && !(owner.id && readsOfLocal(owner.id)?.every(staysHere))) return undefined;
  return fileOf(place)
    .membersNamed(name)
    .filter((member) => !isAssigned(member) && closest(member, isClass) === owner);
}

function isAssignedOut(node: Node): boolean {
  return node.type === "AssignmentExpression" && node.left.type === "MemberExpression";
}

/** The calls of the function round `place`, if they are all in this file. */
export function callsOfLocal(place: Node): Node[] | undefined {
  const fn = closest(place, isFunction)!;
  const { parent } = fn;
  const name = parent.type === "VariableDeclarator" ? parent.id : fn.id;
  const uses =
    parent.type === "MethodDefinition"
      ? readsOfField(fn, keyOf(parent))
      : name
        ? readsOfLocal(name)
        : undefined;
  if (parent.type === "MethodDefinition" && parent.kind === "get") return uses;
  const calls = uses?.map(callOf);
  return calls?.every((call) => call !== undefined) ? calls : undefined;
}

/** Whether `call` builds a chain, an agent or another part of a framework round a model that it is given. */
function holdsModel(project: Project, call: CallLike): boolean {
  const built = resolve(project, call);
  const isPart = ({ module }: External): boolean =>
    SDKS.some(
      ({ assembly, modules }) =>
        assembly && modules.test(module) && !assembly.defaults?.includes(lastName(call.callee)),
    );
  return (
    externalsIn(built).some(isPart) || langchainCall(project, call as never, built, "invoke") !== undefined
  );
}

/** Where the value of `use` goes next. Absent where it leaves our sight. */
function nextUses(project: Project, use: Node): Node[] | undefined {
  const node = wrapped(use);
  const parent = node.parent!;
  if (ONLY_TESTS.test(parent.type) || ("test" in parent && parent.test === node)) return [];
  if (PASSES_ON.test(parent.type)) return [parent];
  if (parent.type === "VariableDeclarator") return readsOfLocal(parent.id);
  if (parent.type === "PropertyDefinition") return readsOfField(parent, keyOf(parent));
  if (parent.type === "ReturnStatement" || isFunction(parent)) return callsOfLocal(node);
  if (parent.type === "AssignmentExpression") {
    const { left } = parent;
    const reads =
      left.type === "MemberExpression" && left.object.type === "ThisExpression"
        ? readsOfField(left, keyOf(left))
        : readsOfLocal(left);
    return reads && [parent, ...reads];
  }
  if (parent.type === "MemberExpression") return isAssigned(parent) ? [] : [parent];
  if (
    isCall(parent) &&
    parent.callee === node &&
    (llmCallOf(project, parent) || lastName(node) === "destroy")
  )
    return [];
  const next = isCall(parent) && parent.callee === node ? chainedCall(parent) : undefined;
  if (next && llmCallOf(project, next)?.sdk.hasFactory) return [];
  const [fn, other] = isCall(parent) ? resolve(project, parent.callee) : [];
  const parameter =
    isCall(parent) && fn?.kind === "function" && !other && fileOf(fn.node) === project.file
      ? fn.node.params[parent.arguments.indexOf(node as never)]
      : undefined;
  if (parameter) return readsOfLocal(parameter);
  // A model goes on inside the chain or agent that is built from it.
  let built: Node = parent;
  while (/^(ArrayExpression|ObjectExpression|Property)$/.test(built.type)) built = built.parent!;
  if (isCall(built) && llmCallOf(project, built)?.sdk.assembly) return [];
  return (isCall(built) || built.type === "NewExpression") && holdsModel(project, built)
    ? [built]
    : undefined;
}

function isShared(project: Project, origin: Node): boolean {
  const uses = new Set([origin]);
  for (const use of uses) {
    const next = nextUses(project, use);
    if (!next) return true;
    for (const node of next) uses.add(node);
  }
  return false;
}

/** A framework's clients may be made by factories. Of an SDK's, a call such as `withOptions` only derives one. */
function constructorsOf({ origins, sdk }: LlmCall): CallLike[] {
  const isFactory = (origin: CallLike): boolean =>
    Boolean(sdk.assembly ?? sdk.hasFactory) && !receiverOf(origin);
  return [...new Set(origins)].filter((origin) => origin.type === "NewExpression" || isFactory(origin));
}

const clientsIn = memoize((analysis: Analysis) => {
  const callsByOrigin = new Map<Node, LlmCall[]>();
  for (const call of analysis.llmCalls)
    for (const origin of constructorsOf(call)) addTo(callsByOrigin, origin, call);
  return { callsByOrigin, byOrigin: new Map<Node, Client>() };
});

/** The client that a call goes through. It is the same object for all that client's calls. */
export function editableClient(analysis: Analysis, call: LlmCall): Client {
  const { project } = analysis;
  const { callsByOrigin, byOrigin } = clientsIn(analysis);
  const origins = new Set(constructorsOf(call));
  const known = byOrigin.get([...origins][0]!);
  if (known) return known;
  const calls = new Set<LlmCall>();
  for (const origin of origins) {
    for (const other of callsByOrigin.get(origin) ?? []) {
      calls.add(other);
      for (const more of constructorsOf(other)) origins.add(more);
    }
  }
  if (call.hasDefaultClient) throw new Unsafe("the framework makes its client");
  if (!origins.size && call.sdk.assembly)
    throw new Unsafe("the part that sends its requests cannot be traced");
  if (!origins.size || [...origins].some((origin) => fileOf(origin) !== project.file))
    throw new Unsafe("its client is made in another file");
  if (call.sdk.isRunnable && call.origins.some(({ type }) => type !== "NewExpression"))
    throw new Unsafe("its model is chosen by name");
  const client = {
    origins: [...origins],
    calls: [...calls],
    isShared: [...origins].some((origin) => isShared(project, origin)),
  };
  for (const origin of origins) byOrigin.set(origin, client);
  return client;
}
