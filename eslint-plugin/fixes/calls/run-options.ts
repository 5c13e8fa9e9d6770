import { axios, fetchApi } from "../../sdks/http.js";
import { mistral } from "../../sdks/mistral.js";
import {
  closest,
  dottedName,
  isCall,
  isFunction,
  lastName,
  type Node,
  ownCode,
  propertyOf,
  unwrap,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isGuess, optionOf, soleConstant } from "../../analysis/calls/options.js";
import { scopeOf, variableOf } from "../../analysis/files/source-file.js";
import { resolve } from "../../analysis/values/resolve.js";
import { externalsIn } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { isPure } from "./effects.js";

// What a wrapped call tells its run: whose health it shares, the caller's signal, and its timeout.

const DEFAULT_ATTEMPT_MS = 600_000;

/** The expression that the method is called on: `client` in `client.chat.completions.create()`. */
function clientOf({ node, method }: LlmCall): Node | undefined {
  let client = unwrap(node.callee);
  for (const name of method.split(".").reverse()) {
    if (client.type !== "MemberExpression" || lastName(client) !== name)
      return client === node.callee ? undefined : client;
    client = unwrap(client.object);
  }
  return client;
}

/** Whether each call may have a client of its own, as with one per tenant. */
function isClientPerCall(draft: Draft, call: LlmCall): boolean {
  const client = clientOf(call);
  if (!client) return false;
  const made = client.type === "AwaitExpression" ? client.argument : client;
  if (isCall(made) || made.type === "NewExpression")
    return (
      made.arguments.length > 0 &&
      !/^(pipe|with[A-Z]\w*|bind\w*|getGenerativeModel)$/.test(lastName(made.callee))
    );
  let root: Node = client;
  while (root.type === "MemberExpression") root = unwrap(root.object);
  const variable = variableOf(root);
  const isLocal =
    variable !== undefined &&
    variable.scope.variableScope !== scopeOf(draft.sourceCode.ast).variableScope &&
    isFunction(variable.scope.variableScope.block);
  return (
    isLocal &&
    (!call.origins.length ||
      closest(call.origins[0]!, isFunction) !== undefined ||
      variable.defs[0]!.type === "Parameter")
  );
}

/** The id in the AI SDK's `openai("gpt-4o")` or `openai(modelId)`. */
export function idGivenToProvider(model: Node | undefined): Node | undefined {
  const [id, more] = isCall(model) ? model.arguments : [];
  return id && !more && (/Literal/.test(id.type) || /model(Id|Name)?$/i.test(lastName(id))) ? id : undefined;
}

/** The object that holds the model and the prompt: an argument, a Bedrock command's input or an HTTP body. */
export function requestOf({
  sdk,
  node: {
    arguments: [first, second],
  },
}: LlmCall): Node | undefined {
  if (sdk === axios) return second;
  const body = sdk === fetchApi ? propertyOf(second, "body")?.value : undefined;
  if (isCall(body)) return body.arguments[0];
  return first?.type === "NewExpression" ? first.arguments[0] : first;
}

function modelOf(draft: Draft, call: LlmCall): Node | string | undefined {
  const { project } = draft.analysis;
  const [first] = call.node.arguments;
  const request = requestOf(call);
  const written = (propertyOf(request, "model") ?? propertyOf(request, "modelId"))?.value;
  const model = isCall(written) ? idGivenToProvider(written) : written;
  if (model && isPure(model) && soleConstant(resolve(project, model)) !== "") return model;

  const commands = externalsIn(resolve(project, first)).flatMap(({ calls }) => calls);
  const sets = [request, ...[...commands, ...call.origins].map((origin) => origin.arguments[0])];
  const names = new Set(
    sets.flatMap((options) =>
      ["model", "modelId", "modelName"].flatMap((key) => soleConstant(optionOf(project, options, key)) ?? []),
    ),
  );
  const [name] = names;
  if (names.size === 1 && typeof name === "string" && name && !name.includes("\0")) return draft.quoted(name);
  if (isCall(written) && !written.arguments.length) return draft.quoted(dottedName(written.callee));
  const hasModel =
    call.method.includes(".") && first?.type === "Identifier" && optionOf(project, first, "model").length > 0;
  return hasModel ? `${first.name}.model` : undefined;
}

/** Keeps one provider's, model's or tenant's trouble from pausing another's calls. */
export function targetOf(draft: Draft, call: LlmCall): Node | string {
  const client = clientOf(call);
  if (client && isClientPerCall(draft, call)) return client;
  const model = modelOf(draft, call);
  if (model) return model;
  if (call.sdk === fetchApi || call.sdk === axios) {
    // Not the URL itself, which may hold a key and would then reach the log.
    const host = /\/\/([\w.:-]+)(\/|$)/.exec(
      String(soleConstant(resolve(draft.analysis.project, call.node.arguments[0]))),
    )?.[1];
    if (host) return draft.quoted(host);
  }
  const isInstance =
    client !== undefined &&
    isPure(client) &&
    client.type !== "ThisExpression" &&
    (call.origins.length > 0 || call.sdk !== axios);
  return isInstance
    ? client
    : draft.quoted(`${draft.analysis.project.file.path.split(/[\\/]/).at(-1)}:${call.node.loc.start.line}`);
}

/** The caller's own signal: written in the call, readable from its options, or `"hidden"` out of our reach. */
export function callerSignalOf(
  draft: Draft,
  call: LlmCall,
  options: Node | undefined,
): Node | string | "hidden" | undefined {
  const path = call.sdk.options!.signal;
  if (!optionOf(draft.analysis.project, options, path).length) return undefined;
  const names = path.split(".");
  let node = options;
  while (node && names.length && propertyOf(node, names[0]!)) node = propertyOf(node, names.shift()!)!.value;
  if (!names.length) return node;
  const holder = node && unwrap(node);
  const spreads =
    holder?.type === "ObjectExpression"
      ? holder.properties.flatMap((part) =>
          part.type === "SpreadElement" &&
          optionOf(draft.analysis.project, part.argument, names.join(".")).length
            ? [part.argument]
            : [],
        )
      : [holder];
  const [source] = spreads;
  if (spreads.length !== 1 || source?.type !== "Identifier") return "hidden";
  const values = optionOf(draft.analysis.project, source, names.join("."));
  // The type of an object that we cannot see may have no such field.
  if (
    draft.isTypeScript &&
    isGuess(values, names.at(-1)!) &&
    !values.every((value) => value.kind === "external" && call.sdk.modules.test(value.module))
  )
    return "hidden";
  return [source.name, ...names].join("?.");
}

/** The `signal` of `signal && { signal }` or `signal ? { signal } : {}`, which the call is given if there is one. */
export function optionalSignalIn(call: LlmCall, options: Node | undefined): string | undefined {
  for (const node of options ? ownCode(options) : []) {
    const [test, given] =
      node.type === "ConditionalExpression"
        ? [node.test, node.consequent]
        : node.type === "LogicalExpression"
          ? [node.left, node.right]
          : [];
    const signal = propertyOf(given, call.sdk.options!.signal)?.value;
    if (test?.type === "Identifier" && signal?.type === "Identifier" && test.name === signal.name)
      return signal.name;
  }
  return undefined;
}

/**
 * An SDK's own timeout stays where it is, so that it throws the same error. The run is told of it where it
 * would otherwise be lost: Mistral drops it once it has a signal, and a longer one would be cut short.
 */
export function attemptMsOf(draft: Draft, call: LlmCall, options: Node | undefined): string | undefined {
  const path = call.sdk.options?.timeout;
  if (!path) return undefined;
  const written = propertyOf(options, path)?.value;
  const values =
    [options, ...call.origins.map((origin) => origin.arguments[0])]
      .map((set) => optionOf(draft.analysis.project, set, path))
      .find(({ length }) => length) ?? [];
  const ms = Number(soleConstant(values)) * (path.endsWith("Seconds") ? 1000 : 1);
  if (call.sdk === mistral)
    return written && isPure(written) ? draft.text(written) : ms > 0 ? String(ms) : undefined;
  return ms >= DEFAULT_ATTEMPT_MS ? "Infinity" : undefined;
}
