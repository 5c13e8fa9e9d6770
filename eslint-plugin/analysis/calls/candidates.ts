import { aiSdk } from "../../sdks/ai-sdk.js";
import { isKnownPackage, SDKS } from "../../sdks/index.js";
import { type Call, isCall, keyOf, lastName, type Node, propertyOf, receiverOf, unwrap } from "../ast.js";
import { variableOf } from "../files/source-file.js";
import { packageName } from "../values/modules.js";

// Tracing a callee can mean parsing other files, so it is done only for calls whose names give cause.

const PATHS = SDKS.flatMap((sdk) => Object.keys(sdk.methods));
const PLAIN_METHODS = new Set([...PATHS.filter((path) => !path.includes(".")), "fetch", "post", "request"]);
/** A method needs its client, so only these can be called with no receiver, unless they have been bound. */
const FUNCTIONS = new Set([...Object.keys(aiSdk.methods), "fetch"]);
const NESTED_METHODS = new Set(PATHS.map((path) => path.split(".").at(-1)));
const RESOURCE_METHODS = new Set(PATHS.map((path) => path.split(".").slice(-2).join(".")));

/** The name that a function had where it came from, and the package if it is imported straight from one. */
export function originOf(callee: Node): { name: string; module?: string; isBound?: boolean } {
  const definition = variableOf(callee)?.defs[0];
  const node: Node | undefined = definition?.node;
  const name = lastName(callee);
  if (node?.parent?.type === "ImportDeclaration") {
    const module = packageName(node.parent.source.value);
    return { name: node.type === "ImportSpecifier" ? lastName(node.imported) : name, module };
  }
  if (node?.type !== "VariableDeclarator" || !node.init) return { name };
  const init = unwrap(node.init);
  const source = isCall(init) && lastName(init.callee) === "require" ? init.arguments[0] : undefined;
  const key = keyOf((definition!.name as Node).parent!);
  const module = source?.type === "Literal" ? packageName(String(source.value)) : undefined;
  const bound = isCall(init) && lastName(init.callee) === "bind" ? receiverOf(init) : undefined;
  return { name: key ?? (lastName(bound ?? init) || name), module, isBound: bound !== undefined };
}

export function mayBeLlmCall(call: Call): boolean {
  const callee = unwrap(call.callee);
  const receiver = receiverOf(call);
  const { name, module, isBound } = originOf(callee);
  if (module && isKnownPackage(module)) return true;
  if (!receiver && !isBound) return FUNCTIONS.has(name);
  if (PLAIN_METHODS.has(name)) return true;
  if (!NESTED_METHODS.has(name)) return false;
  if (!receiver || propertyOf(call.arguments[0], "model")) return true;
  return RESOURCE_METHODS.has(`${originOf(unwrap(receiver)).name}.${name}`);
}
