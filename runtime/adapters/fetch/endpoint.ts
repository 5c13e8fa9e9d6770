// Where a request goes, and with which headers, when a fallback speaks the same API.
import { addressAt, KEY_HEADERS, keyIn } from "../../health/address.js";
import type { Arguments } from "./outgoing.js";

/** A fallback that speaks the request's own API. What it leaves out stays as the request has it. */
export interface SameApiFallback {
  model?: string;
  /** As you would give it to the SDK's client. The request's key and headers do not go there. */
  baseURL?: string;
  apiKey?: string;
  headers?: Record<string, string>;
}

export interface Endpoint {
  url: URL;
  headers: Headers;
  isSameVendor: boolean;
  isSameAccount: boolean;
}

/** A root, Azure's deployment if there is one, and the resource. */
const PATH =
  /^(.*?)(\/deployments\/[^/]+)?(\/(?:(?:chat\/)?completions|embeddings|moderations|(?:responses|messages|images|audio|models)(?:\/[^/]+)?))$/;
/** The part of a path that an SDK adds to its base URL, before the resource. */
const API_ROOT = /(\/(v\d\w*|openai))*(\/(projects\/[^/]+\/locations\/[^/]+\/)?publishers\/[^/]+)?$/;
const AZURE_ROOT = /(?<!\/v\d\w*)\/openai$/;
const HAS_ROOT = /\/(v\d\w*|openai|(deployments|publishers)\/[^/]+)$/;

/** What an API itself needs, which is all that another host gets. */
const API_HEADERS = [
  "content-type",
  "accept",
  "user-agent",
  "anthropic-version",
  "anthropic-beta",
  "openai-beta",
];
const API_PARAMETERS = ["api-version", "alt", "beta"];
const ACCOUNT_HEADERS = [
  ...KEY_HEADERS,
  "openai-organization",
  "openai-project",
  "anthropic-workspace-id",
  "x-goog-user-project",
];

/** Whether the SDK would put the API's root after this path of a base URL. */
function addsRoot(headers: Headers, base: string, resource: string): boolean {
  const sdk = headers.get("user-agent") ?? "";
  if (/^\/(messages|models)/.test(resource) || /^(Groq|Cerebras)\/|^mistral-client/.test(sdk)) return true;
  // Other clients of OpenAI's APIs have the version in their base URL, which a bare host cannot be.
  return !base && !sdk.startsWith("OpenAI/");
}

/** The fallback's URL, with the parameters of its own base URL alone. */
function urlOf({ baseURL, model }: SameApiFallback, { url, headers }: Arguments): URL {
  const withModel = (path: string): string =>
    path.replace(/^\/(models|deployments)\/[^/:]+/, (own, folder) =>
      model ? `/${folder}/${encodeURIComponent(model.replace(/^models\//, ""))}` : own,
    );
  const [, root = "", deployment = "", resource = ""] = PATH.exec(url.pathname)!;
  const moved = new URL(baseURL ?? url.origin + root);
  const base = moved.pathname.replace(/\/+$/, "");
  const isWhole = !baseURL || HAS_ROOT.test(base) || !addsRoot(headers, base, resource);
  const ownRoot = isWhole ? base : base + API_ROOT.exec(root)![0];
  // Azure's `/openai/v1`, like every other host, has the model in the body.
  const ownDeployment = !baseURL || AZURE_ROOT.test(ownRoot) ? withModel(deployment) : "";
  moved.pathname = ownRoot + ownDeployment + withModel(resource);
  return moved;
}

function keyHeader({ pathname, searchParams }: URL, given: Headers, apiKey: string): [string, string] {
  if (searchParams.has("api-version")) return ["api-key", apiKey];
  if (/\/models\/[^/]+:/.test(pathname)) return ["x-goog-api-key", apiKey];
  // Anthropic's SDK has used both.
  return pathname.includes("/messages") && given.has("x-api-key")
    ? ["x-api-key", apiKey]
    : ["authorization", `Bearer ${apiKey}`];
}

/** For a request that `isPortable`. */
export function endpointOf(fallback: SameApiFallback, given: Arguments): Endpoint {
  const { apiKey, baseURL } = fallback;
  const own = new Headers(fallback.headers);
  const url = urlOf(fallback, given);
  // A gateway reaches another vendor by another path.
  const isSameHost = url.origin === given.url.origin && addressAt(url).base === addressAt(given.url).base;
  const hasOwnKey = Boolean(apiKey ?? keyIn(own));

  const keepsParameter = (name: string): boolean =>
    isSameHost ? !(hasOwnKey && name === "key") : API_PARAMETERS.includes(name);
  const keepsHeader = (name: string): boolean =>
    isSameHost ? !(hasOwnKey && ACCOUNT_HEADERS.includes(name)) : API_HEADERS.includes(name);

  // Only Azure's own paths take its `api-version`.
  const takesVersion = !baseURL || /\/deployments\/|\/openai\/responses$/.test(url.pathname);
  for (const [name, value] of given.url.searchParams)
    if (keepsParameter(name) && !url.searchParams.has(name) && (takesVersion || name !== "api-version"))
      url.searchParams.set(name, value);
  const headers = new Headers([...given.headers].filter(([name]) => keepsHeader(name)));
  if (apiKey) headers.set(...keyHeader(url, given.headers, apiKey));
  own.forEach((value, name) => headers.set(name, value));
  // A header may choose the vendor too.
  const isSameVendor = isSameHost && !fallback.headers;
  return { url, headers, isSameVendor, isSameAccount: isSameVendor && !hasOwnKey };
}
