import type { Loose } from "../../shape.js";
import { isMistral } from "../call-ids.js";
import type { Answer, AnswerCall, AnswerEvent, AnswerPart, AnswerWriter, Finish } from "../form.js";
import { signatureFor } from "./history.js";

const REASONS: Record<Finish, string> = {
  stop: "stop",
  "tool-calls": "tool_calls",
  length: "length",
  "content-filter": "content_filter",
};

const isCall = (part: AnswerPart): part is AnswerCall => part.type === "tool-call";

function callOf({ id, name, text }: AnswerCall, { model }: Loose): object {
  return { id, type: "function", function: { name, arguments: text }, extra_content: signatureFor(model) };
}

function usageOf({ usage: { input, cached, output, reasoning } }: Answer): object {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens_details: { reasoning_tokens: reasoning },
  };
}

function headOf({ id, created, model }: Answer, object: string): object {
  return { id: `chatcmpl-${id}`, object, created, model };
}

function whole(answer: Answer, request: Loose): object {
  const calls = answer.parts.filter(isCall).map((call) => callOf(call, request));
  const text = answer.parts.map((part) => (isCall(part) ? "" : part.text)).join("");
  const content = calls.length ? text || null : text;
  const message = { role: "assistant", content, refusal: null, ...(calls.length && { tool_calls: calls }) };
  return {
    ...headOf(answer, "chat.completion"),
    choices: [{ index: 0, message, logprobs: null, finish_reason: REASONS[answer.finish!] }],
    usage: usageOf(answer),
  };
}

function stream(answer: Answer, request: Loose): (event: AnswerEvent) => (Loose | string)[] {
  let index = -1;
  // Mistral's SDK takes a call only in one piece.
  const callStartsAt = isMistral(request.model) ? "close" : "open";
  const head = (): object => headOf(answer, "chat.completion.chunk");
  const chunk = (delta: object, finish_reason: string | null = null): object => ({
    ...head(),
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  return (event) => {
    switch (event.type) {
      case "begin":
        return [chunk({ role: "assistant", content: "", refusal: null })];
      case "open":
      case "close":
        if (!isCall(event.part) || event.type !== callStartsAt) return [];
        return [chunk({ tool_calls: [{ index: ++index, ...callOf(event.part, request) }] })];
      case "delta":
        if (!isCall(event.part)) return [chunk({ content: event.text })];
        return callStartsAt === "open"
          ? [chunk({ tool_calls: [{ index, function: { arguments: event.text } }] })]
          : [];
      case "finish": {
        const counts = { ...head(), choices: [], usage: usageOf(answer) };
        const asksForCounts = request.stream_options?.include_usage;
        return [chunk({}, REASONS[answer.finish!]), ...(asksForCounts ? [counts] : []), "[DONE]"];
      }
    }
  };
}

export const chatAnswer: AnswerWriter = { whole, stream };
