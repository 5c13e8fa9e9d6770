// What a good answer looks like on each provider's wire, whole and streamed.
import { crc32 } from "node:zlib";
import type { Reply, Request } from "./fake-provider.js";

/** An event of a stream, or raw text to send as it is. */
export type Chunk = Record<string, unknown> | string;

interface Dialect {
  path: RegExp;
  body(text: string, request: Request): unknown;
  chunks?(words: string[], text: string): Chunk[];
}

const chat = { id: "chatcmpl-1", created: 1, model: "fake" };
const chatUsage = { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 };
const usage = { input_tokens: 7, output_tokens: 3 };
const bedrockTail = {
  usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 },
  metrics: { latencyMs: 1 },
};

const chatChunk = (delta: object, finish_reason: string | null = null): Chunk => ({
  ...chat,
  object: "chat.completion.chunk",
  choices: [{ index: 0, delta, finish_reason }],
});
const outputItem = (text: string): object => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  status: "completed",
  content: text ? [{ type: "output_text", text, annotations: [] }] : [],
});
const response = (status: string, text?: string): object => ({
  id: "resp_1",
  object: "response",
  created_at: 1,
  model: "fake",
  status,
  error: null,
  output: text ? [outputItem(text)] : [],
  usage,
});
const message = (content: object[], stop_reason: string | null): object => ({
  id: "msg_1",
  type: "message",
  role: "assistant",
  model: "fake",
  content,
  stop_reason,
  stop_sequence: null,
  usage,
});
const candidate = (text: string, finishReason?: string): Chunk => ({
  candidates: [{ index: 0, content: { role: "model", parts: [{ text }] }, finishReason }],
  usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 3 },
});
const ollama = (content: string, done: boolean): Chunk => ({
  model: "fake",
  message: { role: "assistant", content },
  done,
  ...(done && { done_reason: "stop" }),
});
const interaction = (status: string, more = {}): object => ({
  id: "int_1",
  object: "interaction",
  model: "fake",
  status,
  usage: { total_input_tokens: 7, total_output_tokens: 3 },
  ...more,
});

const DIALECTS: Dialect[] = [
  {
    path: /\/chat\/completions/,
    body: (content) => ({
      ...chat,
      object: "chat.completion",
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: chatUsage,
    }),
    chunks: (words) => [
      chatChunk({ role: "assistant", content: "" }),
      ...words.map((content) => chatChunk({ content })),
      chatChunk({}, "stop"),
      "data: [DONE]\n\n",
    ],
  },
  {
    path: /\/responses/,
    body: (text) => response("completed", text),
    chunks: (words, text) => [
      { type: "response.created", response: response("in_progress") },
      { type: "response.output_item.added", output_index: 0, item: outputItem("") },
      ...words.map((delta) => ({
        type: "response.output_text.delta",
        item_id: "msg_1",
        output_index: 0,
        content_index: 0,
        delta,
      })),
      { type: "response.completed", response: response("completed", text) },
    ],
  },
  {
    path: /\/messages/,
    body: (text) => message([{ type: "text", text }], "end_turn"),
    chunks: (words) => [
      { type: "message_start", message: message([], null) },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...words.map((text) => ({
        type: "content_block_delta",
        index: 0,
        delta: { type: "text_delta", text },
      })),
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
      { type: "message_stop" },
    ],
  },
  {
    path: /[gG]enerateContent/,
    body: (text) => candidate(text, "STOP"),
    chunks: (words) => [...words.map((word) => candidate(word)), candidate("", "STOP")],
  },
  {
    path: /\/interactions/,
    body: (text) =>
      interaction("completed", { steps: [{ type: "model_output", content: [{ type: "text", text }] }] }),
    chunks: (words) => [
      { event_type: "interaction.created", interaction: interaction("in_progress", { usage: undefined }) },
      { event_type: "step.start", index: 0, step: { type: "model_output" } },
      ...words.map((text) => ({ event_type: "step.delta", index: 0, delta: { type: "text", text } })),
      { event_type: "step.stop", index: 0 },
      { event_type: "interaction.completed", interaction: interaction("completed") },
    ],
  },
  {
    path: /\/converse/,
    body: (text) => ({
      output: { message: { role: "assistant", content: [{ text }] } },
      stopReason: "end_turn",
      ...bedrockTail,
    }),
    chunks: (words) => [
      { messageStart: { role: "assistant" } },
      ...words.map((text) => ({ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } })),
      { messageStop: { stopReason: "end_turn" } },
      { metadata: bedrockTail },
    ],
  },
  {
    path: /\/api\/chat/,
    body: (text) => ollama(text, true),
    chunks: (words) => [...words.map((word) => ollama(word, false)), ollama("", true)],
  },
  {
    path: /\/v2\/chat/,
    body: (text) => ({
      id: "1",
      finish_reason: "COMPLETE",
      message: { role: "assistant", content: [{ type: "text", text }] },
    }),
  },
  {
    path: /\/embeddings/,
    body: (_text, { json }) => ({
      object: "list",
      model: "fake",
      data: [json?.input].flat().map((_, index) => ({ object: "embedding", index, embedding: [0.5, 0.25] })),
      usage: chatUsage,
    }),
  },
  { path: /\/images\//, body: () => ({ created: 1, data: [{ b64_json: "aW1hZ2U=" }] }) },
  { path: /./, body: (text) => ({ text }) },
];

function dialectOf({ path }: Request): Dialect {
  return DIALECTS.find((dialect) => dialect.path.test(path))!;
}

export function wantsStream({ path, json }: Request): boolean {
  return json.stream === true || /streamGenerateContent|converse-stream/.test(path);
}

export function answerBody(request: Request, text: string): unknown {
  return dialectOf(request).body(text, request);
}

export function answerChunks(request: Request, text: string): Chunk[] {
  return dialectOf(request).chunks!(text.split(/(?= )/), text);
}

export function streamType({ path }: Request): string {
  return path.includes("/converse")
    ? "application/vnd.amazon.eventstream"
    : path.includes("/api/")
      ? "application/x-ndjson"
      : "text/event-stream";
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** One frame of AWS's binary event stream. */
function awsFrame(name: string, payload: unknown): Buffer {
  const kind = name.endsWith("Exception") ? "exception" : "event";
  const fields = Object.entries({
    ":message-type": kind,
    [`:${kind}-type`]: name,
    ":content-type": "application/json",
  });
  const headers = Buffer.concat(
    fields.flatMap(([key, value]) => [
      Buffer.from([key.length]),
      Buffer.from(key),
      Buffer.from([7, 0, value.length]),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([uint32(16 + headers.length + body.length), uint32(headers.length)]);
  const frame = Buffer.concat([prelude, uint32(crc32(prelude)), headers, body]);
  return Buffer.concat([frame, uint32(crc32(frame))]);
}

export function encodeChunk(request: Request, chunk: Chunk): string | Buffer {
  if (typeof chunk === "string") return chunk;
  const type = streamType(request);
  if (type.includes("amazon")) return awsFrame(...Object.entries(chunk)[0]!);
  if (type.includes("ndjson")) return `${JSON.stringify(chunk)}\n`;
  return `${typeof chunk.type === "string" ? `event: ${chunk.type}\n` : ""}data: ${JSON.stringify(chunk)}\n\n`;
}

/** A reply that calls one tool, in Chat Completions or in Anthropic's Messages, whole or streamed. */
export function toolCall(asked: Request, name: string, input: object): Reply {
  const json = JSON.stringify(input);
  if (asked.path.includes("/messages")) {
    const block = { type: "tool_use", id: "call_1", name, input };
    const chunks = (): Chunk[] => [
      { type: "message_start", message: message([], null) },
      { type: "content_block_start", index: 0, content_block: { ...block, input: {} } },
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: json } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "tool_use" }, usage },
      { type: "message_stop" },
    ];
    return wantsStream(asked) ? { says: "", chunks } : { body: message([block], "tool_use") };
  }
  const call = { index: 0, id: "call_1", type: "function", function: { name, arguments: json } };
  const said = { role: "assistant", content: "", tool_calls: [call] };
  if (wantsStream(asked)) return { says: "", chunks: () => [chatChunk(said), chatChunk({}, "tool_calls")] };
  return {
    body: { ...chat, choices: [{ index: 0, finish_reason: "tool_calls", message: said }], usage: chatUsage },
  };
}
