import type { RunFailure } from "../../classify/kinds.js";
import type { Awaitable } from "../../run/types.js";
import { AnswerBuilder, fitsRequest } from "../../wire/answer-builder.js";
import { responseWith } from "../../wire/write.js";
import type { Outgoing } from "./outgoing.js";
import { withStatus } from "./status.js";
import { refusesThread } from "./threads.js";

export type Degrade = (failure: RunFailure<Response>) => Awaitable<string>;

/**
 * The text from `degrade` as the API's own answer. If there is none that the request can take, the failure stands:
 * an SDK would call any other error a connection error, and try again.
 */
export async function degraded(
  degrade: Degrade,
  failure: RunFailure,
  outgoing: Outgoing,
  warn: (message: string) => void,
): Promise<Response> {
  if (await refusesThread(failure)) throw failure.error;
  try {
    const text = await degrade(failure as RunFailure<Response>);
    if (typeof text !== "string") throw new TypeError();
    if (!fitsRequest(text, outgoing.reading.call)) throw failure.error;
    const parts = [
      { type: "text", text },
      { type: "finish", finishReason: "stop" },
    ];
    return withStatus(responseWith(parts, new AnswerBuilder("degraded", {}), outgoing.asked), "degraded");
  } catch (error) {
    if (error !== failure.error) warn("protectedFetch's degrade has thrown, or has given no string");
    throw failure.error;
  }
}
