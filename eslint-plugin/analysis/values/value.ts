import type { CallLike, ClassNode, FunctionNode, Node, NodeOf } from "../ast.js";
import type { SourceFile } from "../files/source-file.js";

/** Something from outside the code that we can read, described by how it was reached. */
export interface External {
  kind: "external";
  /** A package's name, or one of the origins below. */
  module: string;
  /** The steps from the module, such as `OpenAI().chat.completions`. The default export is the empty path. */
  path: string;
  /** The calls and `new` expressions on that path. A value known only by its type has none. */
  calls: readonly CallLike[];
}

/** One thing that an expression may evaluate to. */
export type Value =
  | External
  | { kind: "function"; node: FunctionNode }
  | { kind: "class" | "instance"; node: ClassNode }
  | { kind: "object"; node: NodeOf<"ObjectExpression"> }
  | { kind: "array"; node: NodeOf<"ArrayExpression"> }
  /** A value known by an interface or object type of the project. */
  | { kind: "shape"; node: NodeOf<"TSInterfaceDeclaration" | "TSTypeLiteral"> }
  | { kind: "module"; node: Node; file: SourceFile }
  /** In a string, `HOLE` stands for a part that is not known. */
  | { kind: "constant"; value: unknown };

export const HOLE = "\0";
export const GLOBAL = "<global>";
/** Handed in by a caller that we cannot see. */
export const PARAMETER = "<parameter>";
const UNKNOWN = "<unknown>";
/** Beyond `MAX_DEPTH`. */
const TOO_DEEP = "<too deep>";

export const MAX_VALUES = 40;
const MAX_PATH = 400;

export function external(module: string, path = "", calls: readonly CallLike[] = []): External {
  return path.length > MAX_PATH ? external(TOO_DEEP) : { kind: "external", module, path, calls };
}

export const unknown: Value[] = [external(UNKNOWN)];
export const tooDeep: Value[] = [external(TOO_DEEP)];

export function constant(value: unknown): Value[] {
  return [{ kind: "constant", value }];
}

export function isOpaque(value: Value): boolean {
  return value.kind === "external" && (value.module === UNKNOWN || value.module === PARAMETER);
}

export function isNullish(value: Value): boolean {
  return value.kind === "constant" && (value.value ?? null) === null;
}

export function isSame(a: Value, b: Value): boolean {
  if (a.kind === "external") {
    return (
      b.kind === "external" &&
      a.module === b.module &&
      a.path === b.path &&
      a.calls.length === b.calls.length &&
      a.calls.every((call, index) => call === b.calls[index])
    );
  }
  if (a.kind === "constant") return b.kind === "constant" && a.value === b.value;
  return a.kind === b.kind && a.node === b.node;
}

export function distinct(values: Value[]): Value[] {
  if (values.length < 2) return values;
  const kept: Value[] = [];
  for (const value of values) {
    if (!kept.some((other) => isSame(other, value))) kept.push(value);
    if (kept.length > MAX_VALUES) return [...kept, ...unknown];
  }
  return kept;
}

export function functionsIn(values: Value[]): FunctionNode[] {
  return values.flatMap((value) => (value.kind === "function" ? [value.node] : []));
}

export function externalsIn(values: Value[]): External[] {
  return values.filter((value) => value.kind === "external");
}
