import { NO_RETRY, type Sdk } from "./sdk.js";

export const workersAi: Sdk = {
  name: "Workers AI",
  modules: /^(<global>|@cloudflare\/(ai|workers-types)(\/.*)?)$/,
  client: /^Ai\(\)$/,
  spelling: /(^|\.)AI$/,
  modelIds: /^@(cf|hf)\//,
  methods: { run: "promise" },
  attempts: 1,
  alone: NO_RETRY,
  protectedBy: ["gateway.retries"],
  keepsFailures: { option: "returnRawResponse", value: true },
  wrapsWithoutSignal: true,
  takesModelFirst: true,
  overloaded: /^/,
};
