import { type Loose, parseJson } from "../../shape.js";
import type { Answer, AnswerEvent, AnswerPart, AnswerWriter, Finish } from "../form.js";
import { marked } from "../history.js";

const REASONS: Record<Finish, string> = {
  stop: "end_turn",
  "tool-calls": "tool_use",
  length: "max_tokens",
  "content-filter": "refusal",
};

/** Arguments that have not begun, or were cut short, are an empty object here too. */
function blockOf(part: AnswerPart): object {
  if (part.type === "text") return { type: "text", text: part.text, citations: null };
  return {
    type: "tool_use",
    id: marked("toolu", part.id),
    name: part.name,
    input: parseJson(part.text) ?? {},
  };
}

function endOf({ finish, stopSequence }: Answer): object {
  const reason = stopSequence && finish === "stop" ? "stop_sequence" : finish && REASONS[finish];
  return { stop_reason: reason ?? null, stop_sequence: stopSequence ?? null };
}

function usageOf({ usage: { input, cached, output } }: Answer): object {
  return {
    input_tokens: input - cached,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: cached,
    output_tokens: output,
  };
}

function whole(answer: Answer): object {
  const { id, model, parts } = answer;
  const head = { id: marked("msg", id), type: "message", role: "assistant", model };
  return { ...head, content: parts.map(blockOf), ...endOf(answer), usage: usageOf(answer) };
}

function eventsOf(event: AnswerEvent, answer: Answer): Loose[] {
  switch (event.type) {
    case "begin":
      return [{ type: "message_start", message: whole(answer) }];
    case "open":
      return [{ type: "content_block_start", index: event.index, content_block: blockOf(event.part) }];
    case "delta": {
      const { part, index, text } = event;
      const delta =
        part.type === "text"
          ? { type: "text_delta", text }
          : { type: "input_json_delta", partial_json: text };
      return [{ type: "content_block_delta", index, delta }];
    }
    case "close":
      return [{ type: "content_block_stop", index: event.index }];
    case "finish":
      return [
        { type: "message_delta", delta: endOf(answer), usage: usageOf(answer) },
        { type: "message_stop" },
      ];
  }
}

export const messagesAnswer: AnswerWriter = { whole, stream: (answer) => (event) => eventsOf(event, answer) };
