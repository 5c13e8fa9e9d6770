import { convertToModelMessages, stepCountIs, streamText, tool, type UIMessage } from "ai";
import { z } from "zod";
import { model } from "../../../lib/model";

const DEADLINE_MS = Number(process.env.CHAT_DEADLINE_MS ?? 25_000);

const orderStatus = tool({
  description: "Looks up where an order is",
  inputSchema: z.object({ orderId: z.string() }),
  execute: async ({ orderId }) => ({ orderId, status: "shipped" }),
});

export async function POST(request: Request): Promise<Response> {
  const { messages }: { messages: UIMessage[] } = await request.json();
  const result = streamText({
    model,
    messages: await convertToModelMessages(messages),
    tools: { orderStatus },
    stopWhen: stepCountIs(4),
    maxRetries: 0,
    abortSignal: request.signal,
    providerOptions: {
      // This chat has no accounts. With them, the key is the id of the user or tenant who may see the answer.
      recourse: { name: "chat", cacheKey: "anyone", deadline: Date.now() + DEADLINE_MS },
    },
  });
  return result.toUIMessageStreamResponse({ onError: () => "The answer broke off. Please ask again." });
}
