import { covered, type Model } from "../../fallback-models.js";
import { OutputLimit } from "../../run/output-limit.js";
import type { Tier } from "../../run/tiers.js";
import type { Loose } from "../../shape.js";
import { AnswerBuilder } from "../../wire/answer-builder.js";
import { Unwrapped } from "../../wire/text-filters.js";
import { responseWith } from "../../wire/write.js";
import { openParts } from "../ai-sdk/parts.js";
import { LATEST_SPEC, resultIn } from "../ai-sdk/spec.js";
import { withoutEncoding } from "./edited-response.js";
import { paramsFor, unfitField, wrapsSchema } from "./fit.js";
import type { Outgoing } from "./outgoing.js";
import { outputLimitIn } from "./request.js";
import { withStatus } from "./status.js";

const REQUEST_ID = "x-request-id";

/** A whole result, as the parts that a stream of it would have. */
function partsOf(
  { content, response, structuredOutputText: json, ...ending }: Loose,
  params: Loose,
): Loose[] {
  const isJson = json !== undefined && params.responseFormat.type === "json";
  const parts = isJson
    ? [{ type: "text", text: json }, ...content.filter(({ type }: Loose) => type !== "text")]
    : content;
  // The body has all come, so a finish with no reason is no sign of a cut.
  return [
    { type: "response-metadata", ...response },
    ...parts,
    { ...ending, type: "finish", rawFinishReason: "stop" },
  ];
}

/** The vendor's refusal as a response, which is how this route has them. */
function refusalOf(error: unknown): Response {
  const { statusCode: status, responseBody, responseHeaders: headers, message } = (error ?? {}) as Loose;
  if (!(status >= 400 && status < 600)) throw error;
  return withoutEncoding(
    new Response(responseBody ?? JSON.stringify({ error: { message } }), { status, headers }),
  );
}

/** A tier that asks an AI SDK model, and gives its answer in the shape of the request's API. */
export function translatedTier(model: Model, outgoing: Outgoing): Tier {
  const limit = new OutputLimit(outputLimitIn(outgoing.json)?.tokens);

  async function uncarried(): Promise<string | undefined> {
    if (!outgoing.api) return "model";
    const { call, refused } = outgoing.reading;
    return refused[0] ?? unfitField(call, model);
  }

  async function ask(signal: AbortSignal): Promise<Response> {
    const { reading, asked } = outgoing;
    const { call } = reading;
    const maxOutputTokens = limit.lowered ?? call.maxOutputTokens;
    const params = { ...paramsFor(call, model), maxOutputTokens, abortSignal: covered(signal) };
    const builder = new AnswerBuilder(
      model.modelId,
      call,
      wrapsSchema(call, model) ? new Unwrapped() : undefined,
    );
    const stream = asked.framing === "whole" ? undefined : await openParts(LATEST_SPEC, model, params);
    const result =
      stream?.result ?? resultIn(LATEST_SPEC, (await model.doGenerate!(params as never)) as Loose);
    const response = responseWith(
      stream?.[Symbol.asyncIterator]() ?? partsOf(result, params),
      builder,
      asked,
    );

    // Under the names that the SDKs and the log read.
    const { [REQUEST_ID]: own, "request-id": id = own } = result.response?.headers ?? {};
    if (id) for (const name of [REQUEST_ID, "request-id"]) response.headers.set(name, id);
    return withStatus(response, "fallback");
  }

  const call: Tier["call"] = ({ signal }) => ask(signal).catch(refusalOf);
  return { name: model.modelId, model: model.modelId, call, uncarried, mend: limit.mend };
}
