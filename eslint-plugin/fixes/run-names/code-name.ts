import {
  type CallLike,
  closest,
  dottedName,
  isCall,
  isClass,
  isFunction,
  keyOf,
  lastName,
  type Node,
  wrapped,
} from "../../analysis/ast.js";

// What the code round a call is called. Only identifiers are read, so a name cannot hold a prompt.

const IDENTIFIER = /^[\p{ID_Continue}$]+$/u;
/** Parts of a path that only say how a value is stored. */
const PLUMBING = /^(module|exports|prototype|constructor|this|globalThis|window)$/;
/** Names that a framework prescribes. They tell apart the entries of one file, but not the files. */
const ENTRY = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|ALL|load|loader|actions?|fetch|scheduled|queue)$/;
const SAYS_NOTHING =
  /^(.|default|main|handler?|onRequest\w*|run|start|execute|call|attempt|callback|cb|fn|client|api|ai|llm|model)$/;
/** What these give is their callback's result, and not the callback under another name. */
const RUNS_CALLBACK = /^(map|flatMap|filter|reduce|from|then|catch|finally|Promise)$/;

function takerOf(value: Node): CallLike | undefined {
  const self = wrapped(value);
  const { parent } = self;
  return (isCall(parent) || parent?.type === "NewExpression") && parent.callee !== self ? parent : undefined;
}

function pathToClassOf(member: Node): string[] {
  const owner = closest(member, isClass);
  return owner?.id ? [owner.id.name] : owner ? pathTo(owner) : [];
}

/** The names under which a value is kept, such as `support` and `reply`. */
function pathTo(value: Node): string[] {
  const parent = wrapped(value).parent!;
  if (parent.type === "VariableDeclarator") return [lastName(parent.id)];
  if (parent.type === "ConditionalExpression" || parent.type === "LogicalExpression") return pathTo(parent);
  if (parent.type === "MethodDefinition" || parent.type === "PropertyDefinition")
    return [...pathToClassOf(parent), keyOf(parent) ?? ""];
  if (parent.type === "AssignmentExpression") {
    const names = dottedName(parent.left).split(".");
    return names[0] === "this" ? [...pathToClassOf(parent), ...names] : names;
  }
  if (parent.type === "Property") {
    const owner = pathTo(parent.parent);
    // `onFinish` among a call's options is a callback like any other.
    const isOption = !owner.length && isFunction(value) && takerOf(parent.parent);
    return isOption ? [] : [...owner, keyOf(parent) ?? ""];
  }
  // As in `const reply = traced(() => ...)`. Inside a function, such a variable is more often a result.
  const taker = takerOf(value);
  if (!taker || RUNS_CALLBACK.test(lastName(taker.callee))) return [];
  return taker.parent.type === "Property" || !closest(taker, isFunction) ? pathTo(taker) : [];
}

/** The last two names of a path that are fit to show. */
function shown(names: string[]): string[] {
  return names
    .map((name) => name.replace(/^#/, ""))
    .filter((name) => IDENTIFIER.test(name) && !PLUMBING.test(name))
    .slice(-2);
}

/** The names of the functions and class fields round `place`, innermost first. */
function pathsRound(place: Node): string[][] {
  const paths: string[][] = [];
  for (let up = place; up.parent; up = up.parent) {
    if (isFunction(up) || up.parent.type === "PropertyDefinition") paths.push(pathTo(up));
    if (isFunction(up) && up.id) paths.push([up.id.name]);
  }
  return paths;
}

/** What the code calls a place, or else the entry of the file that it is in, such as `POST`. */
export interface CodeName {
  name: string | undefined;
  entry: string | undefined;
}

function firstTelling(paths: string[][]): CodeName {
  const candidates = paths.map(shown);
  const tells = (name: string): boolean => !ENTRY.test(name) && !SAYS_NOTHING.test(name);
  return {
    name: candidates.find((names) => names.some(tells))?.join("."),
    entry: candidates.flat().findLast((name) => ENTRY.test(name)),
  };
}

export function nameOfCall(call: Node): CodeName {
  return firstTelling(pathsRound(call));
}

/** A client that is made outside any function serves many, so it goes by its variable. */
export function nameOfClient(origin: Node): CodeName {
  return firstTelling(closest(origin, isFunction) ? pathsRound(origin) : [pathTo(origin)]);
}
