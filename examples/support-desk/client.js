import OpenAI from "openai";

// The example talks only to a provider on this machine, so the key is not a real one.
export const openai = new OpenAI({
  baseURL: process.env.PROVIDER_URL ?? "http://127.0.0.1:8787/v1",
  apiKey: "example-key",
});
