import { AMBIGUOUS_URLS, HTTP_CLIENTS, INFERENCE_URLS } from "../../sdks/http.js";
import { type Call, isCall, lastName, type Node, unwrap } from "../ast.js";
import { variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { isGuess, optionOf } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { type External, externalsIn, HOLE, type Value } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";

/** An unknown ending after a whole endpoint, which can only be a query. */
const UNKNOWN_QUERY = new RegExp(`(?<=completions|Content)${HOLE}$`);

/** A call of an HTTP client, wherever it goes. Its method is `post`, `get` and so on, or empty if an option gives it. */
export function httpCallOf(project: Project, node: Call): LlmCall | undefined {
  for (const callee of externalsIn(resolve(project, node.callee))) {
    for (const sdk of HTTP_CLIENTS) {
      const match = sdk.modules.test(callee.module) && sdk.http!.callee.exec(callee.path);
      if (match) return { node, sdk, method: match[1] ?? "", shape: "promise", origins: callee.calls };
    }
  }
  return undefined;
}

/** The argument in which a call takes its options, whether or not it is given. */
export function optionsIndexOf({ sdk, method, node }: LlmCall): number | undefined {
  // With no verb, an HTTP call has to give its method among the options, and they come last.
  return sdk.http && !method ? node.arguments.length - 1 : sdk.options?.argument;
}

export function optionsOf(call: LlmCall): Node | undefined {
  return call.node.arguments[optionsIndexOf(call) ?? 1];
}

/** Whether an HTTP call's body is an argument of its own. */
export function hasBodyArgument({ sdk, method }: LlmCall): boolean {
  return Boolean(method && sdk.http?.bodyIsArgument);
}

/** Whether a request body, stringified or not, has a `model`. */
function namesModel(project: Project, body: Node | undefined, depth = 0): boolean {
  const node = body && unwrap(body);
  if (!node || depth > 3) return false;
  if (isCall(node) && lastName(node.callee) === "stringify")
    return namesModel(project, node.arguments[0], depth + 1);
  const model = optionOf(project, node, "model");
  if (model.length && !isGuess(model, "model")) return true;
  const written = resolve(project, node).some(
    (value) =>
      value.kind === "object" &&
      value.node.properties.some((part) => part.type === "Property" && lastName(part.key) === "model"),
  );
  const definition = variableOf(node)?.defs[0]?.node;
  return (
    written ||
    (definition?.type === "VariableDeclarator" &&
      namesModel(project, definition.init ?? undefined, depth + 1))
  );
}

function fieldNodes(values: Value[], name: string): Node[] {
  return values.flatMap((value) =>
    value.kind === "object"
      ? value.node.properties.flatMap((part) =>
          part.type === "Property" && lastName(part.key) === name ? [part.value] : [],
        )
      : [],
  );
}

export function urlsOf(project: Project, call: LlmCall): string[] {
  const [first] = call.node.arguments;
  const options = optionsOf(call);
  const baseOptions = call.sdk.http!.base ?? [];
  const bases = [options, ...call.origins.map((made) => made.arguments[0])].flatMap((given) =>
    baseOptions.flatMap((name) => optionOf(project, given, name)),
  );
  // A client that is known only by its type may have been given a base.
  const isOnlyTyped = ({ path, calls }: External): boolean => path.includes("()") && !calls.length;
  const hasBase = bases.length > 0 || externalsIn(resolve(project, call.node.callee)).some(isOnlyTyped);
  return (
    textsIn(first === options ? optionOf(project, options, "url") : resolve(project, first))
      .flatMap((url) =>
        hasBase && !url.includes("://") ? textsIn(bases).map((base) => (url ? `${base}/${url}` : base)) : url,
      )
      .map((url) => url.replace(/([^:])\/{2,}/g, "$1/").replace(UNKNOWN_QUERY, ""))
      // A path with no host is the application's own route.
      .filter((url) => !url.startsWith("/"))
  );
}

/** A call of an HTTP client that posts to an inference endpoint. */
export function inferenceRequest(project: Project, node: Call): LlmCall | undefined {
  const call = httpCallOf(project, node);
  if (!call) return undefined;
  const { sdk, method: verb } = call;
  const verbs = verb ? [verb] : textsIn(optionOf(project, optionsOf(call), "method"));
  if (!verbs.some((name) => /^post$/i.test(name))) return undefined;

  const urls = urlsOf(project, call);
  const bodies = hasBodyArgument(call)
    ? [node.arguments[1]]
    : sdk.http!.body.flatMap((name) => fieldNodes(resolve(project, optionsOf(call)), name));
  const isInference =
    urls.some((url) => INFERENCE_URLS.some((pattern) => pattern.test(url))) ||
    (urls.some((url) => AMBIGUOUS_URLS.test(url)) && bodies.some((body) => namesModel(project, body)));
  return isInference ? call : undefined;
}
