import { ignore, isObject, type Loose } from "../shape.js";
import {
  type Address,
  addressAt,
  apartIfProtected,
  fingerprint,
  KEY_HEADERS,
  keyIn,
  modelAddress,
} from "./address.js";

/** Where one family of clients keeps what tells its instances apart. */
interface ClientShape {
  /** Whether the object is such a client, with a credential that can be seen or with none needed. */
  matches(client: Loose): unknown;
  endpoint(client: Loose): unknown;
  /** All that may select an account or a model. Shared health v1 names the client by a hash of this. */
  account(client: Loose): unknown[];
  /** What its requests show of it. Without this, the `account` stands in for the key. */
  sends?(client: Loose): Address;
}

/** The hosts of clients that name only their vendor. */
const HOSTS: Record<string, string> = {
  openai: "api.openai.com",
  anthropic: "api.anthropic.com",
  google: "generativelanguage.googleapis.com",
  cohere: "api.cohere.com",
};

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";

const CONNECTION_FIELD =
  /key|token$|url|host|endpoint|path|region|model|deployment|instance|profile|authoriz/i;
const NESTED_FIELD = /config|options|credentials|headers|^common$/i;
const PROVIDER_FIELD = /^(apiKey|endpoint|region|credentials)$|TokenProvider$/;

/** Where and as whom `settings` connect, by the names of its fields. It throws if a function decides that. */
function connectionIn(settings: unknown, depth = 3): unknown[] {
  return Object.entries(depth && isObject(settings) ? settings : {}).flatMap(([name, value]) => {
    if (typeof value === "function" && PROVIDER_FIELD.test(name)) throw new Error("It cannot be seen.");
    if (isText(value)) return CONNECTION_FIELD.test(name) ? [name, value] : [];
    return NESTED_FIELD.test(name) ? connectionIn(value, depth - 1) : [];
  });
}

/** An AI SDK model's headers hold its key. Those that come as a promise cannot be waited for. */
function headersOf(config: Loose | undefined): Loose | undefined {
  const headers = typeof config?.headers === "function" ? config.headers() : config?.headers;
  headers?.catch?.(ignore);
  return headers;
}

/** The vendor that a `User-Agent` header names. */
export function sdkIn(userAgent: string | null | undefined): string | undefined {
  return /azure|openai(?!-compatible)|anthropic|google|groq|mistral|cohere|ollama/.exec(
    userAgent?.toLowerCase() ?? "",
  )?.[0];
}

const SHAPES: Record<string, ClientShape> = {
  "openai, Anthropic and Groq": {
    // A key that comes from a function is copied into `apiKey` for each request, and may change.
    matches: ({ baseURL, apiKey, authToken, _options }) =>
      isText(baseURL) && isText(apiKey ?? authToken) && typeof _options?.apiKey !== "function",
    endpoint: (client) => client.baseURL,
    account: ({ apiKey, authToken, organization, project, deploymentName, _options }) => [
      // Anthropic's `organization` is a part of its API.
      [apiKey, authToken, isText(organization) && organization, project, deploymentName],
      [_options?.defaultHeaders, _options?.defaultQuery],
    ],
    sends: (client) => ({
      key: keyIn(client._options?.defaultHeaders) ?? client.authToken ?? client.apiKey,
      model: client.deploymentName,
      sdk: sdkIn(client.getUserAgent?.()),
    }),
  },
  "@google/genai": {
    matches: ({ apiKey, apiClient, models }) => isText(apiKey) && apiClient && models,
    endpoint: (client) => client.apiClient.getBaseUrl(),
    account: ({ apiKey, project, location, httpOptions }) => [
      apiKey,
      project,
      location,
      httpOptions?.headers,
    ],
    sends: ({ apiKey }) => ({ key: apiKey, sdk: "google" }),
  },
  "@google/generative-ai": {
    matches: ({ apiKey, generateContent }) => isText(apiKey) && generateContent,
    endpoint: (client) => client._requestOptions?.baseUrl ?? "google",
    account: ({ apiKey, model, _requestOptions }) => [apiKey, model, _requestOptions?.customHeaders],
    sends: ({ apiKey, model }) => ({ key: apiKey, model: model?.replace("models/", ""), sdk: "google" }),
  },
  "LangChain's ChatOpenAI and ChatAnthropic": {
    // Not their subclasses, such as Azure's, which keep their key elsewhere.
    matches: ({ apiKey, lc_namespace, clientConfig, clientOptions }) =>
      isText(apiKey) &&
      ["openai", "anthropic"].includes(lc_namespace?.at(-1)) &&
      (clientConfig ?? clientOptions),
    endpoint: (client) =>
      client.clientConfig?.baseURL ??
      client.clientOptions?.baseURL ??
      client.apiUrl ??
      client.lc_namespace.at(-1),
    account: ({ apiKey, model, clientConfig, clientOptions }) => [
      [apiKey, model, clientConfig?.organization],
      (clientConfig ?? clientOptions).defaultHeaders,
    ],
    sends: ({ apiKey, model, lc_namespace }) => ({ key: apiKey, model, sdk: lc_namespace.at(-1) }),
  },
  Mistral: {
    matches: ({ _baseURL, _options }) => _baseURL && isText(_options?.apiKey),
    endpoint: (client) => client._baseURL,
    account: (client) => [client._options.apiKey],
    sends: ({ _options }) => ({ key: _options.apiKey, sdk: "mistral" }),
  },
  Cohere: {
    matches: ({ _options, chat }) => isText(_options?.token) && chat,
    endpoint: ({ _options }) => _options.baseUrl ?? _options.environment ?? "cohere",
    account: ({ _options }) => [_options.token, _options.headers],
    sends: ({ _options }) => ({ key: _options.token, sdk: "cohere" }),
  },
  Ollama: {
    matches: ({ config, chat }) => isText(config?.host) && chat,
    endpoint: (client) => client.config.host,
    account: (client) => [client.config.headers],
    sends: ({ config }) => ({ key: keyIn(config.headers), sdk: "ollama" }),
  },
  "an AI SDK model": {
    matches: ({ specificationVersion, provider }) => specificationVersion && isText(provider),
    endpoint: ({ config, modelId }) => config?.baseURL ?? config?.url?.({ path: "", modelId }) ?? "ai",
    account: ({ provider, modelId, config }) => [provider, modelId, headersOf(config)],
    sends: (model) => modelAddress(model, headersOf(model.config)),
  },
  "any other LangChain model": {
    matches: (model) => (model._generate ?? model.embedQuery) && model.caller,
    endpoint: () => "langchain",
    account: (model) => [model.constructor.name, connectionIn(model), connectionIn(model.lc_kwargs)],
  },
  "Google's chats": {
    matches: ({ sendMessage, getHistory }) => sendMessage && getHistory,
    endpoint: () => "google",
    account: (chat) => [connectionIn(chat), connectionIn(chat.apiClient)],
  },
  "an axios instance": {
    matches: ({ defaults, interceptors }) => defaults && interceptors,
    endpoint: ({ defaults }) => defaults.baseURL ?? "axios",
    account: (client) => connectionIn(client.defaults),
  },
  "a request's headers": {
    matches: (headers) =>
      (headers instanceof Headers ? [...headers.keys()] : Object.keys(headers)).some((name) =>
        KEY_HEADERS.includes(name.toLowerCase()),
      ),
    endpoint: () => "key",
    account: connectionIn,
    sends: (headers) => ({ host: undefined, key: keyIn(headers) }),
  },
};

/** The parts of a LangChain chain, or else the object itself and the client that it may be a part of. */
function partsOf(client: Loose): Loose[] {
  if (!client.lc_runnable) return [client, ...(isObject(client._client) ? [client._client] : [])];
  const { bound, llm, steps } = client;
  if (bound ?? llm) return partsOf(bound ?? llm);
  return steps ? Object.values<Loose>(steps).flatMap(partsOf) : [client];
}

const shapeOf = (client: Loose): ClientShape | undefined =>
  Object.values(SHAPES).find(({ matches }) => matches(client));

/** Headers may be a `Headers` or a `Map`, which JSON would write as `{}`. */
function spreadIterables(_name: string, part: unknown): unknown {
  return isObject(part) && part[Symbol.iterator] ? [...(part as Iterable<unknown>)] : part;
}

/**
 * Where an SDK client sends its requests, and as whom. Clients are often made anew for each request, and would
 * otherwise never share their health. Absent for any other object.
 */
export function clientAddress(owner: Loose): Address | undefined {
  try {
    const client = partsOf(owner).find(shapeOf);
    if (!client) return undefined;
    const shape = shapeOf(client)!;
    const endpoint = String(shape.endpoint(client));
    const isUrl = !/^[a-z]+$/.test(endpoint);
    const address = isUrl ? addressAt(new URL(endpoint)) : { host: HOSTS[endpoint] ?? endpoint };
    if (!address.host) return undefined;
    const account = JSON.stringify([endpoint, shape.account(client)], spreadIterables);
    const storedName = `${isUrl ? address.host : endpoint} #${fingerprint(account)}`;
    return apartIfProtected(
      { ...address, ...(shape.sends?.(client) ?? { key: account }), storedName },
      client,
    );
  } catch {
    // A getter threw, the key is hidden, or the endpoint is no URL. The object can still be known by its identity.
    return undefined;
  }
}
