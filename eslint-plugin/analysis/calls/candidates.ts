import { isKnownPackage, SDKS } from "../../sdks/index.js";
import { type Call, propertyOf, receiverOf, unwrap } from "../ast.js";
import { originOf } from "../values/origin.js";

// Tracing a callee can mean parsing other files, so it is done only for calls whose names give cause.

const PATHS = SDKS.flatMap((sdk) => Object.keys(sdk.methods));
const PLAIN_METHODS = new Set([...PATHS.filter((path) => !path.includes(".")), "fetch", "post", "request"]);
/** A method needs its client, so only these can be called with no receiver, unless they have been bound. */
const FUNCTIONS = new Set([
  ...SDKS.flatMap((sdk) => (sdk.hasNoClient ? Object.keys(sdk.methods) : [])),
  "fetch",
]);
const NESTED_METHODS = new Set(PATHS.map((path) => path.split(".").at(-1)));
const RESOURCE_METHODS = new Set(PATHS.map((path) => path.split(".").slice(-2).join(".")));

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
