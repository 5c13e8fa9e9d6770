import { type Loose, parseJson } from "../../shape.js";
import type { Answer, AnswerEvent, AnswerPart, AnswerWriter, Finish } from "../form.js";
import { NO_SIGNATURE } from "./history.js";

const REASONS: Record<Finish, string> = {
  stop: "STOP",
  "tool-calls": "STOP",
  length: "MAX_TOKENS",
  "content-filter": "SAFETY",
};

/** A call that was cut short is left out, since the SDK would run it. None has an id, which Vertex would refuse. */
function partsOf(part: AnswerPart): object[] {
  if (part.type === "text") return [{ text: part.text }];
  const args = parseJson(part.text);
  return args ? [{ functionCall: { name: part.name, args }, thoughtSignature: NO_SIGNATURE }] : [];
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
function eventsOf(event: AnswerEvent, answer: Answer): Loose[] {
  if (event.type === "delta" && event.part.type === "text") return [chunkOf(answer, [{ text: event.text }])];
  if (event.type !== "finish") return [];
  const calls = answer.parts.filter(({ type }) => type === "tool-call").flatMap(partsOf);
  return [chunkOf(answer, calls.length ? calls : [{ text: "" }])];
}

export const geminiAnswer: AnswerWriter = {
  whole: (answer) => chunkOf(answer, answer.parts.flatMap(partsOf)),
  stream: (answer) => (event) => eventsOf(event, answer),
};
