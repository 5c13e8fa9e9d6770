import { isCall, keyOf, lastName, memoize, type Node, receiverOf, unwrap } from "../ast.js";
import { type Variable, variableOf } from "../files/source-file.js";
import { packageName } from "./modules.js";

/** The specifier in `require(...)` or `await import(...)`. */
function specifierIn(init: Node): Node | undefined {
  if (isCall(init)) return lastName(init.callee) === "require" ? init.arguments[0] : undefined;
  return init.type === "AwaitExpression" && init.argument.type === "ImportExpression"
    ? init.argument.source
    : undefined;
}

interface Origin {
  name: string;
  module?: string;
  isBound?: boolean;
}

const originOfVariable = memoize(({ name, defs: [definition] }: Variable): Origin => {
  const node: Node | undefined = definition?.node;
  if (node?.parent?.type === "ImportDeclaration") {
    const module = packageName(node.parent.source.value);
    return { name: node.type === "ImportSpecifier" ? lastName(node.imported) : name, module };
  }
  if (node?.type !== "VariableDeclarator" || !node.init) return { name };
  const init = unwrap(node.init);
  const source = specifierIn(init);
  const key = keyOf((definition!.name as Node).parent!);
  const module = source?.type === "Literal" ? packageName(String(source.value)) : undefined;
  const bound = isCall(init) && lastName(init.callee) === "bind" ? receiverOf(init) : undefined;
  const given = key ?? lastName(bound ?? init);
  return { name: /^(default)?$/.test(given) ? name : given, module, isBound: bound !== undefined };
});

/** The name that a function had where it came from, and the package if it is imported straight from one. */
export function originOf(callee: Node): Origin {
  const variable = variableOf(callee);
  return variable ? originOfVariable(variable) : { name: lastName(callee) };
}
