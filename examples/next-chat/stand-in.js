// Stands in for OpenAI and Anthropic, so that the chat runs with no key and an outage can be staged.
import http from "node:http";
import { json } from "node:stream/consumers";

const states = { openai: "up", anthropic: "up" };
const CALL = { name: "orderStatus", arguments: '{"orderId":"42"}' };

/** The model's next words, or nothing if it is to call the tool. */
function wordsFor(messages) {
  const last = JSON.stringify(messages.at(-1));
  if (last.includes("shipped")) return ["Order 42", " has shipped."];
  return last.includes("order") ? undefined : ["We are open", " from nine", " to five."];
}

const EVENTS = {
  openai(words) {
    const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
    const tool_calls = [{ index: 0, id: `call_${Date.now()}`, type: "function", function: CALL }];
    return words
      ? [chunk({ role: "assistant" }), ...words.map((content) => chunk({ content })), chunk({}, "stop")]
      : [chunk({ role: "assistant", tool_calls }), chunk({}, "tool_calls")];
  },
  anthropic(words) {
    const usage = { input_tokens: 9, output_tokens: 9 };
    const content_block = words
      ? { type: "text", text: "" }
      : { type: "tool_use", id: `toolu_${Date.now()}`, name: CALL.name, input: {} };
    const deltas = words?.map((text) => ({ type: "text_delta", text })) ?? [
      { type: "input_json_delta", partial_json: CALL.arguments },
    ];
    return [
      { type: "message_start", message: { usage } },
      { type: "content_block_start", index: 0, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: words ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
  },
};

const server = http.createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  if (request.method === "GET")
    return response.end(JSON.stringify(Object.assign(states, Object.fromEntries(searchParams))));

  const provider = pathname.endsWith("/messages") ? "anthropic" : "openai";
  const state = states[provider];
  const { messages } = await json(request);
  console.log(`${provider}: ${state}`);
  if (state === "hanging") return;
  if (state === "down") return response.writeHead(503).end();
  const events = EVENTS[provider](wordsFor(messages)).slice(0, state === "cutting" ? 3 : undefined);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
});

server.listen(Number(process.env.STAND_IN_PORT ?? 4010), "127.0.0.1", () =>
  console.log(`The stand-in is at http://127.0.0.1:${server.address().port}`),
);
