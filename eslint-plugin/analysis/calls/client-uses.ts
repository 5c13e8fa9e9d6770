import { CLIENT_ABILITIES } from "../../sdks/clients.js";
import { SDKS } from "../../sdks/index.js";
import {
  type CallLike,
  callOf,
  chainedCall,
  closest,
  descendants,
  isAssigned,
  isCall,
  isClass,
  isFunction,
  keyOf,
  lastName,
  type Node,
  wrapped,
} from "../ast.js";
import { fileOf, isExported, readsOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { type External, externalsIn } from "../values/value.js";
import { abilitiesOf } from "./abilities.js";
import { langchainCall } from "./langchain.js";
import type { LlmCall } from "./llm-call.js";
import { llmCallOf } from "./recognise.js";

// Where a client goes once it is made.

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
    isCall(parent) && fn?.kind === "function" && !other && fileOf(fn.node) === fileOf(use)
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

/** Whether a client is exported, handed to other code, or used for something else too. */
export function isShared(project: Project, origin: Node): boolean {
  const uses = new Set([origin]);
  for (const use of uses) {
    const next = nextUses(project, use);
    if (!next) return true;
    for (const node of next) uses.add(node);
  }
  return false;
}

/** For a call whose client cannot be traced: the clients of its kind that the project may have handed to it. */
export function handedClients(project: Project, { origins, sdk }: LlmCall): CallLike[] {
  const rows = CLIENT_ABILITIES.filter((row) => row.fetch && sdk.modules.test(row.package));
  // Some modules are clients themselves.
  if (origins.length || !rows.length || sdk.assembly || sdk.client.test("")) return [];
  const isOne = (node: Node): node is CallLike =>
    node.type === "NewExpression" && rows.includes(abilitiesOf(project, node)!) && isShared(project, node);
  const importsIt = new RegExp(`["':](${rows.map((row) => row.package).join("|")})["'/@]`);
  return project.once(handedClients, sdk.modules, [], [], () =>
    project
      .filesWhere((text) => text.includes("new ") && importsIt.test(text))
      .flatMap(({ ast }) => descendants(ast).filter(isOne)),
  );
}
