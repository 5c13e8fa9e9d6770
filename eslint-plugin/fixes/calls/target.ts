import path from "node:path";
import { KEY_HEADERS } from "../../../runtime/health/address.js";
import {
  closest,
  descendants,
  dottedName,
  isFunction,
  keyOf,
  type Node,
  propertyOf,
  wrapped,
} from "../../analysis/ast.js";
import { optionsIndexOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isDeclaredIn } from "../../analysis/files/source-file.js";
import { isGuess, isSet, optionOf, soleConstant } from "../../analysis/values/options.js";
import { resolve } from "../../analysis/values/resolve.js";
import { externalsIn, HOLE } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { isPure } from "./effects.js";
import { clientOf, idGivenToProvider, modelIn, requestOf } from "./request.js";

// A run's `target` says whose health the call shares. It holds what separates one provider, account or model
// from another. The runtime knows a client by its endpoint and key, so one made for each call is no obstacle.

type Names = ReadonlyMap<Node, string>;

/** The code that reads `node` outside the callback, if that can be done a second time. */
function readAgain(draft: Draft, names: Names, node: Node | undefined): string | undefined {
  if (!node) return undefined;
  const whole = wrapped(node).type === "ChainExpression" ? node : wrapped(node);
  return names.get(whole) ?? (isPure(node) ? draft.text(node) : undefined);
}

/** The one name that the request, its command or its client plainly gives as the model. */
function constantModel(draft: Draft, call: LlmCall): string | undefined {
  const { project } = draft.analysis;
  const commands = externalsIn(resolve(project, call.node.arguments[0])).flatMap(({ calls }) => calls);
  const values = [requestOf(call), ...commands.map(({ arguments: [input] }) => input)].flatMap((request) =>
    ["model", "modelId"].flatMap((key) =>
      optionOf(project, request, key).filter((value) => !isGuess([value], key)),
    ),
  );
  const names = new Set(values.map((value) => soleConstant([value])));
  const [name] = names;
  return names.size === 1 && typeof name === "string" && name && !name.includes(HOLE)
    ? draft.quoted(name)
    : undefined;
}

/** The model of a request that names it at one of the table's paths. */
function modelAtPath(draft: Draft, { sdk, node }: LlmCall, names: Names): string | undefined {
  const { project } = draft.analysis;
  const { paths, isObject } = sdk.model!;
  const [request] = node.arguments;
  const path = paths.find((candidate) => isSet(project, request, candidate));
  if (!request || !path) return undefined;
  const ids = optionOf(project, request, path).flatMap((value) =>
    isObject && value.kind === "external" ? resolve(project, value.calls.at(-1)?.arguments[0]) : value,
  );
  const id = soleConstant(ids);
  if (typeof id === "string" && !id.includes(HOLE)) return draft.quoted(id);

  const written = path
    .split(".")
    .reduce<Node | undefined>((owner, key) => propertyOf(owner, key)?.value, request);
  // An object that is made for each call would share its health with no other.
  if (isObject) return readAgain(draft, names, idGivenToProvider(written) ?? written);
  const name = names.get(request) ?? (request.type === "Identifier" ? request.name : undefined);
  return name ? `${name}.${path}` : readAgain(draft, names, written);
}

function modelOf(draft: Draft, call: LlmCall, names: Names): string | undefined {
  const { project } = draft.analysis;
  const [first] = call.node.arguments;
  if (call.sdk.model) return modelAtPath(draft, call, names);
  if (call.sdk.clientIsModel) return undefined;
  if (call.sdk.takesModelFirst) return readAgain(draft, names, first);
  const request = requestOf(call);
  const written = modelIn(request);
  const name = request && (names.get(request) ?? (request.type === "Identifier" ? request.name : undefined));
  const isCast = request?.type === "TSAsExpression";
  if (name && written && !isCast) return `${name}.${keyOf(written.parent!)}`;
  const command = first && call.method === "send" && (names.get(first) ?? readAgain(draft, names, first));
  if (command) return `${command}.input.modelId`;
  if (written) return readAgain(draft, names, written) ?? readAgain(draft, names, idGivenToProvider(written));
  const values = optionOf(project, request, "model");
  const hasModel = values.length > 0 && (!isGuess(values, "model") || call.sdk.needsModel?.test(call.method));
  return name && hasModel && !isCast ? `${name}.model` : constantModel(draft, call);
}

/** Whether each call makes a client that is like the last, but that the runtime could not tell is. */
function isRemadeAlike({ sdk, origins }: LlmCall): boolean {
  return (
    Boolean(sdk.isKnownByIdentity) &&
    origins.some((origin) => {
      const fn = closest(origin, isFunction);
      const isKept = wrapped(origin).parent?.type === "AssignmentExpression";
      return fn && !isKept && !descendants(origin).some((node) => isDeclaredIn(fn, node));
    })
  );
}

/** What a plain HTTP call says of where it goes and as whom: its base, its address, and headers with a key. */
function addressOf(draft: Draft, call: LlmCall, names: Names): (string | undefined)[] {
  const [first] = call.node.arguments;
  const options = call.node.arguments[optionsIndexOf(call)!];
  const { project } = draft.analysis;
  const name = options && (names.get(options) ?? (options.type === "Identifier" ? options.name : undefined));
  const read = (key: string): string | undefined =>
    name && isSet(project, options, key)
      ? `${name}.${key}`
      : readAgain(draft, names, propertyOf(options, key)?.value);
  const hasKey = optionOf(project, options, "headers").some(
    (value) =>
      value.kind === "object" &&
      value.node.properties.some((part) => KEY_HEADERS.includes(keyOf(part)?.toLowerCase() ?? "")),
  );
  const given = propertyOf(options, "headers")?.value;
  const fn = closest(call.node, isFunction);
  // Headers that are written out, and the same for every call, separate nothing.
  const varies = name ?? (given && fn && descendants(given).some((part) => isDeclaredIn(fn, part)));
  const headers = hasKey && varies ? read("headers") : undefined;
  return [read("baseURL"), first === options ? read("url") : readAgain(draft, names, first), headers];
}

function partsOf(draft: Draft, call: LlmCall, names: Names): (string | undefined)[] {
  const { sdk, node } = call;
  const model = modelOf(draft, call, names);
  if (sdk.hasNoClient) return [model];
  const client = clientOf(call);
  const readClient =
    client?.type === "ThisExpression" || isRemadeAlike(call) ? undefined : readAgain(draft, names, client);
  if (!sdk.http) return [wrapped(node).type === "ChainExpression" ? undefined : readClient, model];
  return [call.origins.length ? readClient : undefined, ...addressOf(draft, call, names), model];
}

/** `names` holds the parts of the call that are evaluated ahead of it. */
export function targetOf(draft: Draft, call: LlmCall, names: Names): string {
  const parts = partsOf(draft, call, names).filter((part) => part !== undefined);
  // Only in a list is an address kept out of the log, in case it holds a key.
  if (parts.length) return parts.length > 1 || call.sdk.http ? `[${parts.join(", ")}]` : parts[0]!;
  return draft.quoted(`${path.parse(draft.analysis.project.file.path).name} ${dottedName(call.node.callee)}`);
}
