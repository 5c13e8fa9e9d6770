import { NO_RETRY, type Sdk } from "./sdk.js";

export const workersAi: Sdk = {
  name: "Workers AI",
  modules: /^(<global>|@cloudflare\/(ai|workers-types)(\/.*)?)$/,
  client: /^Ai\(\)$/,
  spelling: /([eE]nv|[bB]indings)\.AI$/,
  modelIds: /^@(cf|hf)\//,
  methods: { run: "promise" },
  attempts: 1,
  alone: NO_RETRY,
  protectedBy: ["gateway.retries"],
  keepsFailures: { option: "returnRawResponse", value: true },
  options: { argument: 2, signal: "signal" },
  mayLackSignal: true,
  obstacles: [
    { argument: 2, option: "websocket", reason: "it opens a socket, and returns a failure as an answer" },
    ...["audio.body", "image.body", "multipart.body"].map((option) => ({
      argument: 1,
      option,
      reason: "it uploads a stream, which can be read only once",
    })),
  ],
  takesModelFirst: true,
  overloaded: /^/,
};
