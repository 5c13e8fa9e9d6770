import { isKnownPackage, SDKS } from "../../sdks/index.js";
import { type Call, isCall, lastName, type Node, propertyOf, receiverOf, unwrap, wrapped } from "../ast.js";
import { declaratorOf, variableOf } from "../files/source-file.js";
import { originOf } from "../values/origin.js";

// Tracing a callee can mean parsing other files, so it is done only for calls whose names give cause.

const PATHS = SDKS.flatMap((sdk) => Object.keys(sdk.methods)).filter(Boolean);

/** The names that give cause, from the SDKs' tables. */
export const CALL_NAMES: Record<
  "plainMethods" | "functions" | "nestedMethods" | "resourceMethods",
  Set<string>
> & {
  calledAs: RegExp[];
} = {
  plainMethods: new Set([...PATHS.filter((path) => !path.includes(".")), "fetch", "post", "request"]),
  // A method needs its client, so only these can be called with no receiver, unless they have been bound.
  functions: new Set([...SDKS.flatMap((sdk) => (sdk.hasNoClient ? Object.keys(sdk.methods) : [])), "fetch"]),
  nestedMethods: new Set(PATHS.map((path) => path.split(".").at(-1)!)),
  resourceMethods: new Set(PATHS.map((path) => path.split(".").slice(-2).join("."))),
  calledAs: SDKS.flatMap(({ calledAs }) => calledAs ?? []),
};

/** Whether a function's name, or the name of what made it, is that of a client which is itself called. */
function mayBeCalledClient(callee: Node): boolean {
  const made = declaratorOf(variableOf(callee))?.init;
  return CALL_NAMES.calledAs.some(
    (name) => name.test(lastName(callee)) || (isCall(made) && name.test(lastName(made.callee))),
  );
}

function isReturnedOrAwaited(call: Call): boolean {
  return /^(AwaitExpression|ReturnStatement|ArrowFunctionExpression|ArrayExpression)$/.test(
    wrapped(call).parent!.type,
  );
}

function saysPost(options: Node): boolean {
  const method = propertyOf(options, "method")?.value;
  return method?.type === "Literal" && /^post$/i.test(String(method.value));
}

export function mayBeLlmCall(call: Call): boolean {
  const callee = unwrap(call.callee);
  const receiver = receiverOf(call);
  const { name, module, isBound } = originOf(callee);
  if (module && isKnownPackage(module)) return true;
  // Any HTTP client, under any name.
  if (call.arguments.some(saysPost)) return true;
  if (isReturnedOrAwaited(call) && mayBeCalledClient(callee)) return true;
  if (!receiver && !isBound) return CALL_NAMES.functions.has(name);
  if (CALL_NAMES.plainMethods.has(name)) return true;
  if (!CALL_NAMES.nestedMethods.has(name)) return false;
  if (!receiver || propertyOf(call.arguments[0], "model")) return true;
  return CALL_NAMES.resourceMethods.has(`${originOf(unwrap(receiver)).name}.${name}`);
}
