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
  isSameHost: boolean;
  isSameAccount: boolean;
}

/** A root, Azure's deployment if there is one, and the resource. */
const PATH =
  /^(.*?)(\/deployments\/[^/]+)?(\/(?:(?:chat\/)?completions|embeddings|moderations|(?:responses|messages|images|audio|models)(?:\/[^/]+)?))$/;
/** The part of a path that an SDK adds to its base URL, before the resource. */
const API_ROOT = /(\/(v\d\w*|openai))*(\/(projects\/[^/]+\/locations\/[^/]+\/)?publishers\/[^/]+)?$/;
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
const ACCOUNT_HEADERS = [...KEY_HEADERS, "openai-organization", "openai-project", "x-goog-user-project"];

function urlAt(baseURL: string, { url, headers }: Arguments): URL {
  const [, root = "", deployment = "", resource] = PATH.exec(url.pathname)!;
  const moved = new URL(baseURL);
  const base = moved.pathname.replace(/\/+$/, "");
  const addsNoRoot = HAS_ROOT.test(base) || headers.get("user-agent")?.startsWith("OpenAI/");
  const ownRoot = addsNoRoot ? base : base + API_ROOT.exec(root)![0];
  // Azure's `/openai/v1`, like every other host, has the model in the body.
  const isAzure = /\/openai$/.test(ownRoot) || ownRoot.includes("/deployments/");
  moved.pathname = ownRoot + (ownRoot.endsWith("/openai") ? deployment : "") + resource;
  for (const [name, value] of url.searchParams)
    if (API_PARAMETERS.includes(name) && !moved.searchParams.has(name) && (isAzure || name !== "api-version"))
      moved.searchParams.set(name, value);
  return moved;
}

function keyHeader({ pathname, searchParams }: URL, apiKey: string): [string, string] {
  if (searchParams.has("api-version") || pathname.includes("/deployments/")) return ["api-key", apiKey];
  if (/\/messages(\/count_tokens)?$/.test(pathname)) return ["x-api-key", apiKey];
  return /\/models\/[^/]+:/.test(pathname)
    ? ["x-goog-api-key", apiKey]
    : ["authorization", `Bearer ${apiKey}`];
}

/** For a request that `isPortable`. */
export function endpointOf(fallback: SameApiFallback, given: Arguments): Endpoint {
  const { model, baseURL, apiKey } = fallback;
  const own = new Headers(fallback.headers);
  const url = baseURL ? urlAt(baseURL, given) : new URL(given.url);
  if (model)
    url.pathname = url.pathname.replace(
      /\/(models|deployments)\/[^/:]+/,
      (_, folder) => `/${folder}/${encodeURIComponent(model.replace(/^models\//, ""))}`,
    );

  // A gateway reaches another vendor by another path.
  const isSameHost = url.origin === given.url.origin && addressAt(url).base === addressAt(given.url).base;
  const hasOwnKey = Boolean(apiKey ?? keyIn(own));
  const isKept = (name: string): boolean =>
    isSameHost ? !(hasOwnKey && ACCOUNT_HEADERS.includes(name)) : API_HEADERS.includes(name);
  const headers = new Headers([...given.headers].filter(([name]) => isKept(name)));
  if (isSameHost) url.search = given.url.search;
  if (isSameHost && hasOwnKey) url.searchParams.delete("key");
  if (apiKey) headers.set(...keyHeader(url, apiKey));
  own.forEach((value, name) => headers.set(name, value));
  return { url, headers, isSameHost, isSameAccount: isSameHost && !hasOwnKey };
}
