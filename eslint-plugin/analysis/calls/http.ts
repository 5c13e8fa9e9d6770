import { AMBIGUOUS_URLS, axios, fetchApi, INFERENCE_URLS } from "../../sdks/http.js";
import { type Call, isCall, lastName, type Node, unwrap } from "../ast.js";
import { variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { type External, externalsIn, HOLE, type Value } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";
import { isGuess, optionOf } from "./options.js";

export interface HttpCall {
  client: "fetch" | "axios";
  callee: External;
  /** `post`, `get` and so on; empty when the client itself is called. */
  verb: string;
}

const AXIOS_CALL = /^(?:(?:create|AxiosInstance|Axios)\(\))?\.?(get|post|put|patch|delete|head|request|)$/;

export function httpCallOf(project: Project, call: Call): HttpCall | undefined {
  for (const callee of externalsIn(resolve(project, call.callee))) {
    if (fetchApi.modules.test(callee.module) && /^(fetch)?$/.test(callee.path))
      return { client: "fetch", callee, verb: "" };
    const verb = axios.modules.test(callee.module) ? AXIOS_CALL.exec(callee.path)?.[1] : undefined;
    if (verb !== undefined) return { client: "axios", callee, verb: verb === "request" ? "" : verb };
  }
  return undefined;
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

/** A `fetch` or axios call that posts to an inference endpoint. */
export function inferenceRequest(project: Project, node: Call): LlmCall | undefined {
  const http = httpCallOf(project, node);
  if (!http || (http.verb && http.verb !== "post")) return undefined;
  const [first, second] = node.arguments;
  const isConfigOnly = http.client === "axios" && !http.verb && !second;
  const config = isConfigOnly ? first : http.verb ? node.arguments[2] : second;
  if (!http.verb && !textsIn(optionOf(project, config, "method")).some((method) => /^post$/i.test(method)))
    return undefined;

  const bases = [config, ...http.callee.calls.map((made) => made.arguments[0])].flatMap((options) =>
    optionOf(project, options, "baseURL"),
  );
  const hasBase = bases.length > 0 || http.callee.path.startsWith("Axios");
  const urls = textsIn(isConfigOnly ? optionOf(project, config, "url") : resolve(project, first))
    .flatMap((url) =>
      hasBase && !url.includes("://") ? textsIn(bases).map((base) => (url ? `${base}/${url}` : base)) : url,
    )
    .map((url) =>
      url
        .replace(/([^:])\/{2,}/g, "$1/")
        .replace(new RegExp(`${HOLE}$`), (hole) =>
          /(completions|Content)$/.test(url.slice(0, -1)) ? "" : hole,
        ),
    )
    // A path with no host is the application's own route.
    .filter((url) => !url.startsWith("/"));

  const bodies = http.verb
    ? [second]
    : fieldNodes(resolve(project, config), http.client === "fetch" ? "body" : "data");
  const isInference =
    urls.some((url) => INFERENCE_URLS.some((pattern) => pattern.test(url))) ||
    (urls.some((url) => AMBIGUOUS_URLS.test(url)) && bodies.some((body) => namesModel(project, body)));
  if (!isInference) return undefined;
  return {
    node,
    sdk: http.client === "fetch" ? fetchApi : axios,
    method: http.verb,
    shape: "promise",
    origins: http.callee.calls,
  };
}
