import { AMBIGUOUS_URLS, HTTP_CLIENTS, INFERENCE_URLS, PROVIDER_FIELDS } from "../../sdks/http.js";
import { type Call, keyOf, type Node } from "../ast.js";
import type { Project } from "../project.js";
import { optionOf } from "../values/options.js";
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

/** The names of the fields that are written out in objects, stringified or not, and in those that they spread. */
function fieldsOf(project: Project, objects: Value[]): string[] {
  const seen = new Set(objects);
  const fields: string[] = [];
  for (const value of seen) {
    const parts = value.kind === "object" ? value.node.properties : [];
    const inner = parts.flatMap((part): Node | [] => (part.type === "Property" ? [] : part.argument));
    if (value.kind === "external" && value.path === "JSON.stringify()")
      inner.push(...value.calls[0]!.arguments.slice(0, 1));
    for (const held of inner.flatMap((node) => resolve(project, node))) seen.add(held);
    fields.push(...parts.flatMap((part) => keyOf(part) ?? []));
  }
  return fields;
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
  if (urls.some((url) => INFERENCE_URLS.some((pattern) => pattern.test(url)))) return call;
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
  return fields.includes("model") && urls.some(isInference) ? call : undefined;
}
