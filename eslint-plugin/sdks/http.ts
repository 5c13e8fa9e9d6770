import { NO_RETRY, type Sdk } from "./sdk.js";

export const fetchApi: Sdk = {
  name: "fetch",
  modules: /^(<global>|node-fetch|cross-fetch|undici|isomorphic-(un)?fetch)$/,
  client: /^$/,
  methods: { fetch: "promise" },
  attempts: 1,
  alone: NO_RETRY,
  options: { argument: 1, signal: "signal" },
  http: { callee: /^(?:fetch)?$/, body: ["body"], returnsFailures: true, globalName: "fetch" },
};

/** A function of the project that hands its URL and its options to `fetch`. */
export const ownFetch: Sdk = {
  ...fetchApi,
  name: "The function that sends it",
  http: undefined,
  noWrap: "it is not known what the project's function does with a failure",
  remedy: "Give that function `protectedFetch` in place of `fetch`.",
};

const axios: Sdk = {
  name: "axios",
  modules: /^axios$/,
  client: /^((create|AxiosInstance|Axios)\(\))?$/,
  methods: { post: "promise", request: "promise" },
  attempts: 1,
  alone: NO_RETRY,
  options: { argument: 2, signal: "signal", timeout: "timeout" },
  http: {
    callee: /^(?:(?:create|AxiosInstance|Axios)\(\))?\.?(?:(get|post|put|patch|delete|head)|request|)$/,
    body: ["data"],
    base: ["baseURL"],
    bodyIsArgument: true,
    hasInterceptors: true,
  },
  overloaded: /^$/,
  untypedArgument: 1,
};

const ky: Sdk = {
  name: "ky",
  modules: /^ky(-universal)?$/,
  client: /^$/,
  methods: { post: "promise" },
  attempts: 1,
  alone: "retries a POST only if `retry.methods` lists it, so one 429 or 503 fails the request",
  protectedBy: ["retry.methods"],
  keepsFailures: { option: "throwHttpErrors", value: false },
  options: { argument: 1, signal: "signal", timeout: "timeout" },
  http: {
    callee: /^(?:\.?(?:create|extend|KyInstance|Got)\(\))*\.?(?:(get|post|put|patch|delete|head)|)$/,
    body: ["json", "body"],
    base: ["prefixUrl", "prefix", "baseUrl"],
  },
  promiseMethods: /^(json|text|arrayBuffer|blob|bytes|formData)$/,
  overloaded: /^/,
};

const got: Sdk = {
  ...ky,
  name: "got",
  modules: /^got$/,
  options: { argument: 1, signal: "signal", timeout: "timeout.request" },
  obstacles: [
    { argument: 1, option: "isStream", reason: "it returns a stream at once and fails later, past a policy" },
  ],
  promiseMethods: /^(json|text|buffer|on|once|off|cancel)$/,
};

const ofetch: Sdk = {
  name: "ofetch",
  modules: /^(<global>|ofetch|ohmyfetch)$/,
  client: /^$/,
  methods: {},
  attempts: 1,
  alone: "retries a POST only if `retry` is set, so one 429 or 503 fails the request",
  retries: { client: "retry", call: "retry", counts: "retries" },
  keepsFailures: { option: "ignoreResponseError", value: true },
  options: { argument: 1, signal: "signal", timeout: "timeout" },
  signalEndsTimeout: true,
  http: { callee: /^(?:ofetch|\$fetch)(?:\.create\(\))*(?:\.raw)?$/, body: ["body"], base: ["baseURL"] },
  overloaded: /^/,
};

/** Checked only against its types and a stand-in. Its error has no body, so a used-up quota is retried. */
const obsidian: Sdk = {
  name: "Obsidian's request",
  modules: /^obsidian$/,
  client: /^$/,
  methods: {},
  attempts: 1,
  alone: NO_RETRY,
  keepsFailures: { option: "throw", value: false },
  http: { callee: /^request(?:Url)?$/, body: ["body"] },
  wrapsWithoutSignal: true,
  promiseMethods: /^(json|text|arrayBuffer)$/,
};

export const HTTP_CLIENTS: readonly Sdk[] = [fetchApi, axios, ky, got, ofetch, obsidian];

/** Fields of a request that are spelled the providers' way. */
export const PROVIDER_FIELDS = /^(max_\w*tokens|top_p|\w+_penalty|(response|encoding)_format|keep_alive)$/;
