// OpenAI's Chat Completions.
import { checkId, checkSettings, openaiHost, readDataUrl, readFile, readSchema } from "./openai-rules.js";
import { need, needPairs, piecesOf, turnsOf } from "./rules.js";

const FIELDS = `messages audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens
  max_tokens modalities n prediction presence_penalty reasoning_effort response_format seed stop verbosity
  web_search_options`;

function readContent(role, content) {
  return (typeof content === "string" ? [{ type: "text", text: content }] : content).map((part) => {
    if (part.type === "text") return { role, text: part.text };
    need(role === "user" && /^(image_url|file)$/.test(part.type), `Invalid value: '${part.type}'.`);
    return { role, file: part.file ? readFile(part.file) : readDataUrl(part.image_url.url) };
  });
}

function readMessage({ role, content, tool_calls, tool_call_id }, mint) {
  need(/^(system|developer|user|assistant|tool)$/.test(role), `Invalid value: '${role}'.`);
  need(content != null || tool_calls, "Invalid value for 'content': expected a string, got null.");
  need(tool_calls?.length !== 0, "Invalid 'tool_calls': empty array.");
  const parts = readContent(role === "developer" ? "system" : role, content ?? []);
  if (role === "tool")
    return [{ role: "user", result: { id: tool_call_id, output: parts.map(({ text }) => text).join("") } }];
  const calls = (tool_calls ?? []).map(({ id, function: { name, arguments: input } }) => {
    checkId(id, "tool_calls[].id", 40, mint);
    return { role, call: { id, name, input: JSON.parse(input) } };
  });
  return [...parts, ...calls];
}

function read({ json }, mint) {
  const maxTokens = json.max_completion_tokens ?? json.max_tokens;
  checkSettings(json, FIELDS, maxTokens);
  need(json.stream || !json.stream_options, "'stream_options' is only allowed when 'stream' is enabled.");
  need(json.tools || !json.tool_choice, "'tool_choice' is only allowed when 'tools' are specified.");
  const turns = turnsOf(json.messages.flatMap((message) => readMessage(message, mint)));
  needPairs(turns, {
    noResult: (id) => `An assistant message with 'tool_calls' must be followed by tool messages: ${id}`,
    noCall: () => "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.",
  });
  const format = json.response_format?.json_schema;
  return {
    model: json.model,
    turns,
    tools: (json.tools ?? []).map((tool) => readSchema(tool.function)),
    toolChoice: json.tool_choice?.function?.name ?? json.tool_choice,
    schema: format && readSchema(format).schema,
    maxTokens,
  };
}

function write({ text, calls, isCut, usage: [input, output] }, { model }, mint, { json }) {
  const head = { id: mint.id("chatcmpl-"), created: 1, model };
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  const finish_reason = isCut ? "length" : calls.length ? "tool_calls" : "stop";
  const tool_calls = calls.map(({ oddId, name, input }) => ({
    id: oddId ?? mint.id("call_"),
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text || null, ...(calls.length && { tool_calls }) };
  const deltas = [
    { role: "assistant", content: "" },
    ...piecesOf(text).map((content) => ({ content })),
    ...tool_calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...call, function: { ...call.function, arguments: "" } }] },
      ...piecesOf(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunk = (choices) => ({ ...head, object: "chat.completion.chunk", choices });
  return {
    body: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(json.stream_options?.include_usage ? [{ ...chunk([]), usage }] : []),
      "data: [DONE]\n\n",
    ],
  };
}

export const chat = { ...openaiHost, path: /^\/v1\/chat\/completions(\?|$)/, read, write };
