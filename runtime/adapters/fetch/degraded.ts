import { expecting } from "../../check.js";
import type { RunFailure } from "../../classify/kinds.js";
import type { Awaitable } from "../../run/types.js";
import { AnswerBuilder, fitsRequest } from "../../wire/answer-builder.js";
import { responseWith } from "../../wire/write.js";
import type { Outgoing } from "./outgoing.js";
import { withStatus } from "./status.js";

export type Degrade = (failure: RunFailure<Response>) => Awaitable<string>;

const aText = expecting("a string", (text) => typeof text === "string");

/** The text from `degrade` as the API's own answer. If the request cannot take it, the failure stands. */
export async function degraded(degrade: Degrade, failure: RunFailure, outgoing: Outgoing): Promise<Response> {
  const text = await degrade(failure as RunFailure<Response>);
  aText(text, "the result of protectedFetch's degrade");
  if (!fitsRequest(text, outgoing.reading.call)) throw failure.error;
  const parts = [
    { type: "text", text },
    { type: "finish", finishReason: "stop" },
  ];
  return withStatus(responseWith(parts, new AnswerBuilder("degraded", {}), outgoing.asked), "degraded");
}
