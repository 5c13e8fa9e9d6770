// Three majors of the AI SDK, each with the providers of its own generation.
import * as anthropic7 from "@ai-sdk/anthropic";
import * as openai7 from "@ai-sdk/openai";
import * as ai7 from "ai";
import * as anthropic5 from "ai-anthropic-v5";
import * as anthropic6 from "ai-anthropic-v6";
import * as openai5 from "ai-openai-v5";
import * as openai6 from "ai-openai-v6";
import * as ai5 from "ai-v5";
import * as ai6 from "ai-v6";

function generation(sdk, { createOpenAI }, { createAnthropic }) {
  const openaiAt = (url, apiKey = "fake-openai-key") => createOpenAI({ baseURL: `${url}/v1`, apiKey });
  return {
    sdk,
    openaiAt,
    modelAt: (url, id = "m", apiKey) => openaiAt(url, apiKey).chat(id),
    claudeAt: (url, id = "claude") =>
      createAnthropic({ baseURL: `${url}/v1`, apiKey: "fake-anthropic-key" })(id),
  };
}

export const MAJORS = {
  5: generation(ai5, openai5, anthropic5),
  6: generation(ai6, openai6, anthropic6),
  7: generation(ai7, openai7, anthropic7),
};

/** Calls `generateText` or `streamText`, and gives either's result in one form. It throws what a stream reports. */
export async function askWith(sdk, route, settings) {
  const errors = [];
  const result = await sdk[route]({ maxRetries: 0, onError: ({ error }) => errors.push(error), ...settings });
  await result.consumeStream?.();
  if (errors.length) throw errors[0];
  const { inputTokens, outputTokens } = await result.totalUsage;
  return {
    text: await result.text,
    finishReason: await result.finishReason,
    tokens: [inputTokens, outputTokens],
    modelId: (await result.response).modelId,
    mark: (await result.providerMetadata)?.recourse,
  };
}
