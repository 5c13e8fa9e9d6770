import { GATEWAY_HEADER, GUARD_OPTIONS } from "../../sdks/clients.js";
import { PROTECTING_PACKAGES } from "../../sdks/retry-libraries.js";
import {
  type Call,
  type CallLike,
  descendants,
  isLoop,
  keyOf,
  lastName,
  nameOfFunction,
  type Node,
} from "../ast.js";
import { settingsOf } from "../calls/abilities.js";
import { handedClients } from "../calls/client-uses.js";
import type { LlmCall } from "../calls/llm-call.js";
import { argumentsBehind, isSwitchedOn } from "../calls/settings.js";
import { fileOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { PROTECTING_NAME } from "../retries/helpers.js";
import { cycleOfLoop } from "../retries/loops.js";
import { elementsOf } from "../values/members.js";
import { optionOf } from "../values/options.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, type Value } from "../values/value.js";

const MAX_WRAPPING = 6;

function retries(project: Project, value: Value): boolean {
  if (value.kind === "external")
    return PROTECTING_PACKAGES.test(value.module) || PROTECTING_NAME.test(value.path.split(".").at(-1)!);
  if (value.kind !== "function") return false;
  return (
    PROTECTING_NAME.test(nameOfFunction(value.node)) ||
    descendants(value.node).some((node) => isLoop(node) && cycleOfLoop(project, node))
  );
}

/** A retrying `fetch`, middleware or list of models among the options that the given calls were made with. */
function guardAmong(project: Project, calls: readonly CallLike[], depth: number): Value | undefined {
  for (const call of depth < MAX_WRAPPING ? calls : []) {
    for (const options of call.arguments) {
      const given = GUARD_OPTIONS.flatMap((path) => optionOf(project, options, path));
      const lists = given.filter(({ kind }) => kind === "array");
      const models = optionOf(project, options, "model");
      const guard =
        [...given, ...elementsOf(project, lists)].find((value) => retries(project, value)) ??
        models.find(({ kind }) => kind === "array") ??
        externalsIn(models)
          .map((model) => guardAmong(project, model.calls, depth + 1))
          .find(Boolean);
      if (guard) return guard;
    }
  }
  return undefined;
}

/** Whether a client's headers ask a gateway, such as Portkey, Helicone or Cloudflare's, to retry or fall back. */
function asksGateway(project: Project, { origins }: LlmCall): boolean {
  return origins
    .flatMap((origin) => optionOf(project, settingsOf(project, origin), "defaultHeaders"))
    .flatMap((headers): readonly Node[] =>
      "node" in headers ? [headers.node] : "calls" in headers ? headers.calls : [],
    )
    .flatMap((written) => descendants(written))
    .some((node) => node.type === "Property" && GATEWAY_HEADER.test(keyOf(node) ?? ""));
}

/** axios-retry's own condition lets a POST be sent again only after a network error, never for a 429 or a 503. */
function retriesPosts(project: Project, attachment: Call): boolean {
  const isAxiosRetry = externalsIn(resolve(project, attachment.callee)).some(
    ({ module }) => module === "axios-retry",
  );
  return !isAxiosRetry || optionOf(project, attachment.arguments[1], "retryCondition").length > 0;
}

/** Whether axios-retry, or a package like it, has been attached to the instance. */
function hasAxiosRetry(project: Project, { sdk, origins }: LlmCall): boolean {
  const isInstance = (node: Node | undefined): boolean =>
    externalsIn(resolve(project, node)).some(
      ({ module, calls }) => sdk.modules.test(module) && calls[0] === origins[0],
    );
  return [...new Set([project.file, ...origins.map(fileOf)])].some((file) =>
    project.once(file, origins[0] ?? sdk, false, false, () =>
      file.calls.some(
        (call) =>
          (/retry/i.test(originOf(call.callee).module ?? lastName(call.callee)) ||
            lastName(call.callee) === "attach") &&
          isInstance(call.arguments[0]) &&
          retriesPosts(project, call),
      ),
    ),
  );
}

/** What protects every call of the client or model that `call` goes through, if anything does. */
export function clientGuardOf(project: Project, call: LlmCall): Value | true | undefined {
  if (call.guards?.length || (call.sdk.http?.hasInterceptors && hasAxiosRetry(project, call))) return true;
  const { sdk, node, origins, agents = [] } = call;
  const isChosen = (path: string): boolean =>
    argumentsBehind(call).some((options) => isSwitchedOn(project, options, path));
  if (sdk.protectedBy?.some(isChosen) || asksGateway(project, call)) return true;
  const handed = handedClients(project.searcher, call).map((made) => guardAmong(project.searcher, [made], 0));
  if (handed.length && handed.every(Boolean)) return handed[0];
  return guardAmong(project, sdk.hasNoClient || sdk.assembly ? [node, ...origins, ...agents] : origins, 0);
}
