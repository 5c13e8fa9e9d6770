import {
  descendants,
  type FunctionNode,
  isFunction,
  keyOf,
  memoize,
  type Node,
  unwrap,
  wrapped,
} from "../ast.js";
import { readsOf, variableOf, writesOf } from "../files/source-file.js";

// A run calls its callback with one object, the context: `{ signal, model, input, ... }`.

/** The function that is written here, or that this name is declared as. */
export function functionWritten(callback: Node): FunctionNode | undefined {
  if (isFunction(callback)) return callback;
  const variable = variableOf(callback);
  const declaration: Node | undefined = variable?.defs[0]?.node;
  if (!variable || variable.defs[0]?.type === "Parameter" || writesOf(variable).length) return undefined;
  const isPlain = declaration?.type === "VariableDeclarator" && declaration.id.type === "Identifier";
  const value = isPlain && declaration.init ? unwrap(declaration.init) : declaration;
  return isFunction(value) ? value : undefined;
}

function readsArguments(fn: FunctionNode): boolean {
  return (
    fn.type !== "ArrowFunctionExpression" &&
    descendants(fn.body).some((node) => node.type === "Identifier" && node.name === "arguments")
  );
}

/** The name of the field in `context.field`. */
function fieldReadBy(read: Node): string | undefined {
  const self = wrapped(read);
  const { parent } = self;
  return parent?.type === "MemberExpression" && parent.object === self ? keyOf(parent) : undefined;
}

function isUnused(binding: Node): boolean {
  const variable = variableOf(binding);
  return variable !== undefined && !readsOf(variable).length;
}

/** The fields of its context that a callback reads. Absent if the context goes somewhere as a whole. */
const fieldsReadBy = memoize((fn: FunctionNode): string[] | undefined => {
  const [context] = fn.params;
  if (readsArguments(fn)) return undefined;
  if (!context) return [];
  let fields: (string | undefined)[] = [undefined];
  if (context.type === "ObjectPattern") {
    fields = context.properties
      .filter((part) => part.type !== "Property" || !isUnused(part.value))
      .map(keyOf);
  } else if (context.type === "Identifier" && context.name !== "this") {
    fields = readsOf(variableOf(context)!).map(fieldReadBy);
  }
  return fields.every((field) => field !== undefined) ? fields : undefined;
});

/** Whether it is certain that a callback never reads this field of its context. */
export function ignores(fn: FunctionNode | undefined, field: string): boolean {
  return fn !== undefined && fieldsReadBy(fn)?.includes(field) === false;
}
