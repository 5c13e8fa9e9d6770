import { keyOf, type Node, propertyOf, unwrap } from "../../analysis/ast.js";

// The edits that follow advice from a log. They all change how a call fails, so none is made unattended.

/** As a piece of advice has them. */
export interface Remedy {
  kind: string;
  option: string;
  value?: number;
  for?: string;
  isManual?: boolean;
}

/** Whether options are absent or all to be seen. Any others may be `undefined`, or hold a caller's own choice. */
export function isWrittenOut(options: Node | undefined): boolean {
  const object = options && unwrap(options);
  return (
    !object ||
    (object.type === "ObjectExpression" && object.properties.every((part) => keyOf(part) !== undefined))
  );
}

/** Whether the option at a dotted path can be set in place, with no computed value lost. */
export function canSet(options: Node | undefined, path: string): boolean {
  const [name, inner] = path.split(".");
  if (!inner) return isWrittenOut(options);
  const owner = propertyOf(options, name!)?.value;
  const value = propertyOf(owner, inner)?.value;
  return isWrittenOut(options) && isWrittenOut(owner) && (!value || value.type === "Literal");
}

/** Whether no caller can choose another value for an option, as one can through a later spread. */
export function isDecidedHere(options: Node | undefined, path: string): boolean {
  if (!options) return true;
  const object = unwrap(options);
  if (object.type !== "ObjectExpression") return false;
  const [name] = path.split(".");
  // A spread or a computed key has no name that can be read here.
  const keys = object.properties.map(keyOf);
  return !keys.includes(undefined) || keys.lastIndexOf(name) > keys.lastIndexOf(undefined);
}

/** Whether the value that the code gives is no higher than the advised one. Any will do if the advice has none. */
export function isLowEnough(given: unknown, { value }: Remedy): boolean {
  return value === undefined || (typeof given === "number" && given <= value);
}
