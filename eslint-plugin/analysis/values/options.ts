import { type Node, propertyOf } from "../ast.js";
import type { Project } from "../project.js";
import { memberOf } from "./members.js";
import { resolve } from "./resolve.js";
import { isNullish, type Value } from "./value.js";

/** Any member of a string, a list or a function is unknown, but none of them holds options. */
function mayHoldOptions({ kind }: Value): boolean {
  return kind !== "constant" && kind !== "array" && kind !== "function";
}

/** What the option at a dotted `path` may be. Empty when it is certainly not set. */
export function optionOf(project: Project, options: Node | undefined, path: string): Value[] {
  const values = path
    .split(".")
    .reduce(
      (owners, name) => memberOf(project, owners.filter(mayHoldOptions), name),
      resolve(project, options),
    );
  return values.filter((value) => !isNullish(value));
}

/** The one constant that all of `values` are, if they are. */
export function soleConstant(values: Value[]): unknown {
  const [first] = values;
  return values.length === 1 && first?.kind === "constant" ? first.value : undefined;
}

/**
 * Whether the values were read out of an object that we cannot see, so that the option may well be absent.
 * An option that is written out with a computed value is not such a guess.
 */
export function isGuess(values: Value[], path: string): boolean {
  return values.length > 0 && values.every((value) => value.kind === "external" && value.path.endsWith(path));
}

/** Whether one of `values` is an object literal with a field of this name. */
export function writesOut(values: Value[], name: string): boolean {
  return values.some((value) => value.kind === "object" && propertyOf(value.node, name));
}

/** Whether the option at a dotted `path` is written out, as opposed to merely possible in an unseen object. */
export function isSet(project: Project, options: Node | undefined, path: string): boolean {
  const [name, ...above] = path.split(".").reverse();
  const owners = above.length
    ? optionOf(project, options, above.reverse().join("."))
    : resolve(project, options);
  const values = optionOf(project, options, path);
  return values.length > 0 && (writesOut(owners, name!) || !isGuess(values, path));
}
