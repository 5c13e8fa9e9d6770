import { AMBIGUOUS_URLS, INFERENCE_URLS } from "../../../runtime/wire/urls.js";
import { fetchApi, HTTP_CLIENTS, ownFetch, PROVIDER_FIELDS } from "../../sdks/http.js";
import {
  type Call,
  descendants,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  keyOf,
  lastName,
  nameOfFunction,
  type Node,
} from "../ast.js";
import { fileOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { memberOf } from "../values/members.js";
import { isGuess, optionOf } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { type External, externalsIn, functionsIn, HOLE, type Value } from "../values/value.js";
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

/** The names of the fields that objects are given, stringified or not, and of those that they spread. */
function fieldsOf(project: Project, values: Value[], seen = new Set<Node>()): string[] {
  const inside = (node: Node | undefined): string[] =>
    node && !seen.has(node) ? fieldsOf(project, resolve(project, node), seen.add(node)) : [];
  return values.flatMap((value) => {
    if (value.kind === "external" && value.path === "JSON.stringify()")
      return inside(value.calls[0]?.arguments[0]);
    if (value.kind !== "object") return [];
    const names = value.node.properties.flatMap((part) =>
      part.type === "Property" ? (keyOf(part) ?? []) : inside(part.argument),
    );
    return memberOf(project, [value], "model").some((model) => !isGuess([model], "model"))
      ? [...names, "model"]
      : names;
  });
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

function postsToModel(project: Project, call: LlmCall): boolean {
  const { node, sdk, method: verb } = call;
  const verbs = verb ? [verb] : textsIn(optionOf(project, optionsOf(call), "method"));
  if (!verbs.some((name) => /^post$/i.test(name))) return false;

  const urls = urlsOf(project, call);
  if (urls.some((url) => INFERENCE_URLS.some((pattern) => pattern.test(url)))) return true;
  const option = (name: string): Value[] => optionOf(project, optionsOf(call), name);
  const fields = fieldsOf(
    project,
    hasBodyArgument(call) ? resolve(project, node.arguments[1]) : sdk.http!.body.flatMap(option),
  );
  const hasKey = (): boolean =>
    fieldsOf(project, option("headers")).some((name) => /^authorization$|api-key$/i.test(name));
  // An application's own server is sent a model and messages too, so more must speak for a provider.
  const isInference = (url: string): boolean =>
    AMBIGUOUS_URLS.test(url) ||
    (fields.some((name) => /^(messages|prompt|input)$/.test(name)) &&
      (fields.some((name) => PROVIDER_FIELDS.test(name)) || (url === HOLE && hasKey())));
  return fields.includes("model") && urls.some(isInference);
}

/** Whether a function of another file sends a request once. One of the caller's own file is judged where it sends. */
function sendsOnce(project: Project, fn: FunctionNode, caller: Call): boolean {
  const sent = descendants(fn.body, (node) => !isFunction(node) && !isLoop(node)).filter(
    (node) => isCall(node) && httpCallOf(project, node),
  );
  const repeats = (node: Node): boolean =>
    isCall(node) && (/retr/i.test(lastName(node.callee)) || lastName(node.callee) === nameOfFunction(fn));
  return fileOf(fn) !== fileOf(caller) && sent.length === 1 && !descendants(fn.body).some(repeats);
}

/** A call of an HTTP client, or of the project's own function round one, that posts to an inference endpoint. */
export function inferenceRequest(project: Project, node: Call): LlmCall | undefined {
  const direct = httpCallOf(project, node);
  const call: LlmCall = direct ?? { node, sdk: fetchApi, method: "", shape: "promise", origins: [] };
  const [fn] = functionsIn(resolve(project, node.callee));
  if (!(direct ?? (fn && sendsOnce(project, fn, node))) || !postsToModel(project, call)) return undefined;
  return direct ?? { ...call, sdk: ownFetch, isIndirect: true };
}
