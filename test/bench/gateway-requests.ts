// Chat Completions requests of the sizes and shapes that apps send.
import { seeded } from "../support/fake-clock.js";

const random = seeded(1);
const pick = (list) => list[Math.floor(random() * list.length)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const WORDS = "the order was sent to a customer who asked for it again before its invoice is paid".split(" ");
const VERBS = ["find", "list", "read", "update"];
const NOUNS = ["orders", "invoices", "customers"];

const sentence = () => `${times(8 + Math.floor(random() * 10), () => pick(WORDS)).join(" ")}.`;
// Real text has line breaks and quotes, which JSON escapes, and characters beyond Latin-1, which slow V8's strings.
const paragraph = (sentences) => `${times(sentences, sentence).join(" ")}\n\nIt’s "${pick(WORDS)}".`;

const tools = VERBS.flatMap((verb) =>
  NOUNS.map((noun) => ({
    type: "function",
    function: {
      name: `${verb}_${noun}`,
      description: paragraph(3),
      parameters: {
        type: "object",
        properties: {
          query: { type: "string", description: sentence() },
          status: { type: "string", enum: ["open", "paid", "cancelled"], description: sentence() },
          limit: { type: "integer", description: sentence() },
        },
        required: ["query"],
        additionalProperties: false,
      },
    },
  })),
);

/** A question, one or two tool calls with their results, and an answer. */
function turn(number) {
  const calls = times(1 + (number % 2), (index) => ({
    id: `call_${number}_${index}`,
    type: "function",
    function: {
      name: pick(tools).function.name,
      arguments: JSON.stringify({ query: sentence(), limit: 12 }),
    },
  }));
  const rows = () => times(12, (id) => ({ id, status: "open", total: id * 12.5, note: sentence() }));
  return [
    { role: "user", content: paragraph(3) },
    { role: "assistant", content: null, tool_calls: calls },
    ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: JSON.stringify(rows()) })),
    { role: "assistant", content: paragraph(8) },
  ];
}

export const bytesOf = (request) => Buffer.byteLength(JSON.stringify(request));
const ask = (messages, more = {}) => ({ model: "gpt-4o", max_tokens: 1024, messages, ...more });

function conversation(bytes) {
  const request = ask([{ role: "system", content: paragraph(30) }], { tools });
  for (let number = 0; bytesOf(request) < bytes; number++) request.messages.push(...turn(number));
  request.messages.push({ role: "user", content: sentence() });
  return request;
}

function withImage(bytes) {
  const image = Buffer.alloc(bytes).map(() => random() * 256);
  image.write("\x89PNG\r\n\x1a\n", "latin1");
  const url = `data:image/png;base64,${image.toString("base64")}`;
  const content = [
    { type: "text", text: sentence() },
    { type: "image_url", image_url: { url } },
  ];
  return ask([{ role: "user", content }]);
}

export const REQUESTS = {
  small: ask([
    { role: "system", content: sentence() },
    { role: "user", content: sentence() },
  ]),
  conversation: conversation(400_000),
  image: withImage(1_500_000),
};

export const ANSWER = times(100, () => pick(WORDS)).join(" ");
