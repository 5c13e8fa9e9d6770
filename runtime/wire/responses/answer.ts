import { type Loose, parseJson } from "../../shape.js";
import type { Answer, AnswerEvent, AnswerPart, AnswerWriter, Finish } from "../form.js";
import { marked } from "../history.js";

const INCOMPLETE: Partial<Record<Finish, string>> = {
  length: "max_output_tokens",
  "content-filter": "content_filter",
};

const outputText = (text: string): object => ({ type: "output_text", text, annotations: [], logprobs: [] });

function itemOf(answer: Answer, part: AnswerPart, index: number, status: string): Loose {
  const id = marked(part.type === "text" ? "msg" : "fc", `${answer.id} ${index}`);
  if (part.type === "tool-call")
    return { id, type: "function_call", status, call_id: part.id, name: part.name, arguments: part.text };
  const content = status === "in_progress" ? [] : [outputText(part.text)];
  return { id, type: "message", status, role: "assistant", content };
}

function usageOf({ usage: { input, cached, output, reasoning } }: Answer): object {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}

function whole(answer: Answer, request: Loose): Loose {
  const { finish, parts } = answer;
  const reason = finish && INCOMPLETE[finish];
  const status = finish ? (reason ? "incomplete" : "completed") : "in_progress";
  return {
    id: marked("resp", answer.id),
    object: "response",
    created_at: answer.created,
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    model: answer.model,
    output: parts.map((part, index) => itemOf(answer, part, index, parts[index + 1] ? "completed" : status)),
    usage: finish ? usageOf(answer) : null,
    store: false,
    instructions: request.instructions ?? null,
    metadata: request.metadata ?? {},
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    temperature: request.temperature ?? null,
    top_p: request.top_p ?? null,
    text: request.text ?? { format: { type: "text" } },
    tool_choice: request.tool_choice ?? "auto",
    tools: request.tools ?? [],
  };
}

function eventsOf(event: AnswerEvent, answer: Answer, request: Loose): [string, object][] {
  if (!("part" in event)) {
    const response = whole(answer, request);
    const types = event.type === "begin" ? ["created", "in_progress"] : [response.status];
    return types.map((type) => [type, { response }]);
  }
  const { part, index: output_index } = event;
  const isCut = event.type === "close" && part.type === "tool-call" && !parseJson(part.text);
  const status = event.type === "close" ? "completed" : "in_progress";
  const item = itemOf(answer, part, output_index, isCut ? "incomplete" : status);
  const inCall = { item_id: item.id, output_index };
  const inText = { ...inCall, content_index: 0 };
  const { text } = part;
  if (event.type === "delta")
    return part.type === "text"
      ? [["output_text.delta", { ...inText, delta: event.text, logprobs: [] }]]
      : [["function_call_arguments.delta", { ...inCall, delta: event.text }]];
  if (event.type === "open") {
    const added: [string, object] = ["output_item.added", { output_index, item }];
    return part.type === "text"
      ? [added, ["content_part.added", { ...inText, part: outputText("") }]]
      : [added];
  }
  const done: [string, object] = ["output_item.done", { output_index, item }];
  if (part.type === "tool-call")
    return [["function_call_arguments.done", { ...inCall, name: part.name, arguments: text }], done];
  return [
    ["output_text.done", { ...inText, text, logprobs: [] }],
    ["content_part.done", { ...inText, part: outputText(text) }],
    done,
  ];
}

function stream(answer: Answer, request: Loose): (event: AnswerEvent) => Loose[] {
  let count = 0;
  return (event) =>
    eventsOf(event, answer, request).map(([type, fields]) => ({
      type: `response.${type}`,
      sequence_number: count++,
      ...fields,
    }));
}

export const responsesAnswer: AnswerWriter = { whole, stream };
