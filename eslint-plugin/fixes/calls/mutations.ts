import {
  type Call,
  callOf,
  closest,
  contains,
  dottedName,
  isCall,
  isFunction,
  isInConstructor,
  isLoop,
  isWritten,
  keyOf,
  lastName,
  type Node,
  returnsOf,
  unwrap,
  wrapped,
} from "../../analysis/ast.js";
import {
  declaratorOf,
  fileOf,
  readsOf,
  type Variable,
  variableOf,
} from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { argumentsFor } from "../../analysis/values/bindings.js";
import { resolve } from "../../analysis/values/resolve.js";
import { functionsIn } from "../../analysis/values/value.js";
import { MUTATOR } from "./effects.js";

// A request holds lists and objects by reference, so giving it a name does not stop them from changing.
// A change is seen only if the same file makes it, through a name that can be traced to the request. After
// any other, a retry sends the changed version, as the SDKs' own retries do.

const RUNS_AT_ONCE = /^(forEach|map|flatMap|filter|reduce|some|every|find)$/;
const COPIES = /^(map|flatMap|filter|slice|concat|from|structuredClone)$/;
const MAX_ALIASES = 4;
const ANY_KEY = "*";

/** A variable, or `this`, and the keys that lead from it. */
interface Path {
  root: Node;
  keys: string[];
}

interface Mutation {
  site: Node;
  /** The keys that lead to the object that is changed. */
  keys: string[];
  isOfList: boolean;
}

function pathTo(node: Node): Path | undefined {
  const inner = unwrap(node);
  if (inner.type === "Identifier" || inner.type === "ThisExpression") return { root: inner, keys: [] };
  if (inner.type !== "MemberExpression") return undefined;
  const owner = pathTo(inner.object);
  return owner && { root: owner.root, keys: [...owner.keys, keyOf(inner) ?? ANY_KEY] };
}

/** The change that is made through this mention of a variable or a field, if there is one. */
function mutationAt(mention: Node): Mutation | undefined {
  let site = wrapped(mention);
  while (site.parent?.type === "MemberExpression" && site.parent.object === site) site = wrapped(site.parent);
  const { keys } = pathTo(site)!;
  const { parent } = site;
  if (isCall(parent) && dottedName(parent.callee) === "Object.assign" && parent.arguments[0] === site)
    return { site, keys, isOfList: false };
  const mutator = MUTATOR.exec(keys.at(-1) ?? "");
  const isOfList = keys.at(-1) === "length" || mutator?.groups!.ofList !== undefined;
  const isDeleted = parent?.type === "UnaryExpression" && parent.operator === "delete";
  const changes = isWritten(site) || isDeleted || (mutator && callOf(site));
  return keys.length && changes ? { site, keys: keys.slice(0, -1), isOfList } : undefined;
}

/** The changes that the file makes to the object at `path`, or to anything inside it. */
function mutationsOf({ root, keys }: Path): Mutation[] {
  const variable = variableOf(root);
  const fields = root.type === "ThisExpression" && keys[0] ? fileOf(root).membersNamed(keys[0]) : [];
  const mentions = variable
    ? readsOf(variable)
    : fields.filter(({ object }) => object.type === "ThisExpression");
  const matches = (key: string, other: string | undefined): boolean =>
    other !== undefined && (key === other || key === ANY_KEY || other === ANY_KEY);
  return mentions
    .flatMap((mention) => mutationAt(mention) ?? [])
    .filter((mutation) => keys.every((key, index) => matches(key, mutation.keys[index])));
}

/** What the file pushes on to the list that `node` names. Absent if it changes the list in another way too. */
export function additionsTo(node: Node): Node[] | undefined {
  const path = pathTo(node);
  const sites = path ? mutationsOf(path).map(({ site }) => site) : [];
  const pushes = sites.flatMap((site) => (lastName(site) === "push" && callOf(site)) || []);
  return path && pushes.length === sites.length ? pushes.flatMap((push) => push.arguments) : undefined;
}

/** The function in whose course `node` runs. A callback of `forEach` is part of its caller's. */
function courseOf(node: Node): Node | undefined {
  const fn = closest(node, isFunction);
  return fn && isCall(fn.parent) && RUNS_AT_ONCE.test(lastName(fn.parent.callee)) ? courseOf(fn) : fn;
}

/** Whether each call of the function makes the list anew, so that no other call can be changing it. */
function isMadeAfresh(project: Project, variable: Variable): boolean {
  const declarator = declaratorOf(variable);
  const init = declarator?.id.type === "Identifier" && declarator.init ? unwrap(declarator.init) : undefined;
  return (
    /^(Array|Object)Expression$/.test(init?.type ?? "") ||
    (isCall(init) && COPIES.test(lastName(init.callee)) && !functionsIn(resolve(project, init.callee)).length)
  );
}

/** When a change may come: not while the call is pending, straight after it starts, or later while it is. */
function timingOf(
  project: Project,
  { site, isOfList }: Mutation,
  { root }: Path,
  call: Node,
  isAwaited: boolean,
): "never" | "at once" | "later" {
  const course = courseOf(site);
  const variable = variableOf(root);
  if (course === courseOf(call)) {
    const loop = closest(call, isLoop);
    if (!isAwaited && (site.range[0] > call.range[0] || (loop && contains(loop, site)))) return "at once";
    if (!course) return "never";
    // The function may be called again meanwhile. A list that it was handed may then be the same one.
    const isLocal = variable !== undefined && contains(course, variable.identifiers[0]!);
    return isLocal && (!isOfList || isMadeAfresh(project, variable)) ? "never" : "later";
  }
  const isSetUp = (!course || contains(course, call)) && site.range[1] < call.range[0];
  return isInConstructor(site) || isSetUp ? "never" : "later";
}

/** A list or an object that the request refers to. */
interface Held {
  node: Node;
  path: Path | undefined;
  /** It is spread, so the request holds only what is inside it. */
  isSpread: boolean;
  /** The part of the call that is this very value, if there is one. */
  written: Node | undefined;
}

/** The expressions in this file that a name, or a call of a getter, takes its value from. */
function expressionsBehind(project: Project, node: Node): Node[] {
  if (isCall(node))
    return functionsIn(resolve(project, node.callee)).flatMap((fn) =>
      fileOf(fn) === project.file ? returnsOf(fn) : [],
    );
  const definition = variableOf(node)?.defs[0];
  const declaration: Node | undefined = definition?.node;
  if (declaration?.type === "VariableDeclarator")
    return declaration.id === definition!.name && declaration.init ? [declaration.init] : [];
  return definition?.type === "Parameter" && isFunction(declaration)
    ? argumentsFor(project, declaration, definition.name as Node)
    : [];
}

/** `state.messages` for the `messages` of `const { messages } = state`. */
function destructuredPath(node: Node): Path | undefined {
  const property = variableOf(node)?.identifiers[0]?.parent;
  const declarator = property?.parent?.parent;
  const owner =
    property?.type === "Property" && declarator?.type === "VariableDeclarator" && declarator.init
      ? pathTo(declarator.init)
      : undefined;
  return owner && { root: owner.root, keys: [...owner.keys, keyOf(property!) ?? ANY_KEY] };
}

/** `aliases` counts the names that have been followed out of the call. */
function heldBy(
  project: Project,
  node: Node | null,
  from: Pick<Held, "written" | "isSpread">,
  aliases = 0,
): Held[] {
  const inner = node && unwrap(node);
  const isInCall = aliases === 0;
  // The parts of a structure are values of their own, and can be copied only where the call writes them.
  const within = (parts: (Node | null)[]): Held[] =>
    parts.flatMap((part) =>
      heldBy(project, part, { written: isInCall && part ? part : undefined, isSpread: false }, aliases),
    );
  // Each branch of a choice stands for the whole, and is copied by itself if the call writes it.
  const either = (parts: Node[]): Held[] =>
    parts.flatMap((part) =>
      heldBy(project, part, { ...from, written: isInCall && !from.isSpread ? part : from.written }, aliases),
    );
  switch (inner?.type) {
    case "ObjectExpression":
      return within(inner.properties.map((part) => (part.type === "Property" ? part.value : part)));
    case "ArrayExpression":
      return within(inner.elements);
    case "NewExpression":
      return within(inner.arguments);
    case "SpreadElement":
      return heldBy(project, inner.argument, { written: undefined, isSpread: true }, aliases);
    case "ConditionalExpression":
      return either([inner.consequent, inner.alternate]);
    case "LogicalExpression":
      return either([inner.left, inner.right]);
    case "Identifier":
    case "MemberExpression":
    case "CallExpression": {
      const sources = aliases < MAX_ALIASES ? expressionsBehind(project, inner) : [];
      return [
        ...[pathTo(inner), destructuredPath(inner)].map((path) => ({ node: inner, path, ...from })),
        ...sources.flatMap((source) => heldBy(project, source, from, aliases + 1)),
      ];
    }
    default:
      return [];
  }
}

export interface Changes {
  /** Lists in the call's arguments that may grow or shrink meanwhile. A shallow copy keeps each as it was. */
  lists: Node[];
  /** Something that may change meanwhile, in a way that a copy would not keep out. */
  other?: Node;
}

/** What the file may change in a call's arguments while the call is pending. */
export function changesTo(project: Project, call: Call, isAwaited: boolean): Changes {
  const changes: Changes = { lists: [] };
  const held = call.arguments.flatMap((argument) =>
    heldBy(project, argument, { written: argument, isSpread: false }),
  );
  for (const { node, path, isSpread, written } of held) {
    // What a caller does to its own variable is timed against the place where it hands that over.
    const isInCaller = courseOf(node) !== courseOf(call) && courseOf(node) !== undefined;
    for (const mutation of path ? mutationsOf(path) : []) {
      const timing = timingOf(project, mutation, path!, isInCaller ? node : call, isInCaller || isAwaited);
      const isShallow = mutation.keys.length === path!.keys.length;
      if (timing === "never" || (isSpread && isShallow)) continue;
      // An SDK may read its request a moment after the call, so a change made at once has been part of it.
      if (timing !== "later" || !isShallow || !mutation.isOfList || !written) changes.other ??= node;
      else if (!changes.lists.includes(written)) changes.lists.push(written);
    }
  }
  return changes;
}
