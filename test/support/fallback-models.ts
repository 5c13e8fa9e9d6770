// The AI SDK's providers, of three generations, pointed at a stand-in vendor. They choose their behaviour by
// the model's id, so the ids are real.
import * as anthropic7 from "@ai-sdk/anthropic";
import * as google7 from "@ai-sdk/google";
import * as openai7 from "@ai-sdk/openai";
import * as anthropic5 from "ai-anthropic-v5";
import * as anthropic6 from "ai-anthropic-v6";
import * as google5 from "ai-google-v5";
import * as google6 from "ai-google-v6";
import * as openai5 from "ai-openai-v5";
import * as openai6 from "ai-openai-v6";

const PACKAGES = {
  openai: { 5: openai5.createOpenAI, 6: openai6.createOpenAI, 7: openai7.createOpenAI },
  anthropic: { 5: anthropic5.createAnthropic, 6: anthropic6.createAnthropic, 7: anthropic7.createAnthropic },
  google: {
    5: google5.createGoogleGenerativeAI,
    6: google6.createGoogleGenerativeAI,
    7: google7.createGoogleGenerativeAI,
  },
};

const provider = (kind, method, id) => ({
  kind,
  id,
  modelAt({ url, key }, major = 7) {
    const baseURL = `${url}/${kind === "google" ? "v1beta" : "v1"}`;
    return PACKAGES[kind][major]({ baseURL, apiKey: key })[method](id);
  },
});

export const PROVIDERS = {
  "openai.chat": provider("openai", "chat", "gpt-5"),
  "openai.responses": provider("openai", "responses", "gpt-5"),
  anthropic: provider("anthropic", "languageModel", "claude-sonnet-4-5"),
  google: provider("google", "languageModel", "gemini-3-pro-preview"),
};
