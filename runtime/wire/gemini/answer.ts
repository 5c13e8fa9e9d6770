import { type Loose, parseJson } from "../../shape.js";
import type { Answer, AnswerEvent, AnswerPart, AnswerWriter, Finish } from "../form.js";
import { NO_SIGNATURE } from "./history.js";

const REASONS: Record<Finish, string> = {
  stop: "STOP",
  "tool-calls": "STOP",
  length: "MAX_TOKENS",
  "content-filter": "SAFETY",
};

type PartsOf = (part: AnswerPart) => object[];

/** A call that was cut short is left out, since the SDK would run it. */
function partsOf(part: AnswerPart, hasIds: boolean): object[] {
  if (part.type === "text") return [{ text: part.text }];
  const args = parseJson(part.text);
  const functionCall = { ...(hasIds && { id: part.id }), name: part.name, args };
  return args ? [{ functionCall, thoughtSignature: NO_SIGNATURE }] : [];
}

function usageOf({ usage: { input, cached, output, reasoning } }: Answer): object {
  return {
    promptTokenCount: input,
    candidatesTokenCount: output - reasoning,
    totalTokenCount: input + output,
    ...(cached && { cachedContentTokenCount: cached }),
    ...(reasoning && { thoughtsTokenCount: reasoning }),
  };
}

function chunkOf(answer: Answer, parts: object[]): object {
  const { finish, model, id } = answer;
  return {
    candidates: [{ content: { role: "model", parts }, finishReason: finish && REASONS[finish], index: 0 }],
    usageMetadata: finish && usageOf(answer),
    modelVersion: model,
    responseId: id,
  };
}

/** The calls come together in the last chunk, since the SDK keeps each chunk as a turn of its own. */
function eventsOf(event: AnswerEvent, answer: Answer, write: PartsOf): Loose[] {
  if (event.type === "delta" && event.part.type === "text") return [chunkOf(answer, [{ text: event.text }])];
  if (event.type !== "finish") return [];
  const calls = answer.parts.filter(({ type }) => type === "tool-call").flatMap(write);
  return [chunkOf(answer, calls.length ? calls : [{ text: "" }])];
}

export function geminiAnswer({ hasIds }: { hasIds: boolean }): AnswerWriter {
  const write: PartsOf = (part) => partsOf(part, hasIds);
  return {
    whole: (answer) => chunkOf(answer, answer.parts.flatMap(write)),
    stream: (answer) => (event) => eventsOf(event, answer, write),
  };
}
