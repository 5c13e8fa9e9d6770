// An AI SDK model's parts, as the response that an API's own server would send.
import type { Loose } from "../shape.js";
import { type AnswerBuilder, unusable } from "./answer-builder.js";
import type { AnswerWriter } from "./form.js";

/** How a request wants its answer. Gemini without `alt=sse` streams one JSON array. */
export type Framing = "whole" | "events" | "array";

export interface Asked {
  writer: AnswerWriter;
  request: Loose;
  framing: Framing;
}

function framed(event: Loose | string, framing: Framing, isFirst: boolean): string {
  if (framing === "array") return (isFirst ? "[" : ",\n") + JSON.stringify(event);
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

/** A failure breaks the body. Not every SDK throws on an error event. */
function bodyOf(
  parts: AsyncIterator<Loose> | Iterator<Loose>,
  builder: AnswerBuilder,
  asked: Asked,
): ReadableStream {
  const { writer, request, framing } = asked;
  const eventsOf = writer.stream(builder.answer, request);
  const encoder = new TextEncoder();
  let count = 0;
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    let text = "";
    while (!text) {
      const { done, value } = await parts.next();
      if (done) throw unusable("network", "broke off");
      for (const step of builder.add(value))
        for (const event of eventsOf(step)) text += framed(event, framing, count++ === 0);
    }
    const isLast = builder.answer.finish !== undefined;
    controller.enqueue(encoder.encode(isLast && framing === "array" ? `${text}]` : text));
    if (isLast) controller.close();
  }
  return new ReadableStream(
    { pull, cancel: async () => void (await parts.return?.()) },
    { highWaterMark: 0 },
  );
}

/** Parts that are still to come can only be streamed. */
export function responseWith(
  parts: Loose[] | AsyncIterator<Loose>,
  builder: AnswerBuilder,
  asked: Asked,
): Response {
  const { writer, request, framing } = asked;
  const headers = { "content-type": framing === "events" ? "text/event-stream" : "application/json" };
  if (!Array.isArray(parts) || framing !== "whole")
    return new Response(bodyOf(Array.isArray(parts) ? parts.values() : parts, builder, asked), { headers });
  for (const part of parts) Array.from(builder.add(part));
  return new Response(JSON.stringify(writer.whole(builder.answer, request)), { headers });
}
