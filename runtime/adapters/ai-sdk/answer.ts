// Reading a language model's answer, and writing one where no model has answered.
import { finishReasonOf, flawOfReason } from "../../classify/finish-reasons.js";
import type { FailureKind } from "../../classify/kinds.js";
import type { RunStatus } from "../../log/records.js";
import { isObject, type Loose, parseJson } from "../../shape.js";
import { endingIn } from "./spec.js";
import type { Model } from "./types.js";

/** An answer's `providerMetadata.recourse`. A degraded answer has no model. */
export interface Mark {
  status: RunStatus;
  model?: string;
  provider?: string;
}

/** What the cache keeps or, without a model, what `degrade` gives. Stores outlive releases, so fields may only be added. */
export interface StandIn extends Omit<Mark, "status"> {
  text: string;
}

const FRAMING_PART = /-(start|end)$|^(raw|ping|custom|finish|response-metadata|tool-input-delta)$/;

function partsOf({ content }: Loose): Loose[] {
  return content ?? [];
}

export function textOf(result: Loose): string {
  const texts = partsOf(result).filter(({ type }) => type === "text");
  return texts.map(({ text }) => text).join("");
}

/** Whether the step goes on with a tool of the application's, so that its text is not the answer. */
export function callsTool(result: Loose): boolean {
  return partsOf(result).some(
    ({ type, providerExecuted }) =>
      type === "tool-approval-request" || (type === "tool-call" && !providerExecuted),
  );
}

/** A fallback may have a middleware of its own, whose cache or `degrade` gave the answer. */
function isStandIn(providerMetadata: Loose | undefined): boolean {
  return ["cached", "degraded"].includes(providerMetadata?.recourse?.status);
}

/** Only text is kept. A tool call must never be replayed, and a text without its file would be half an answer. */
export function isCacheable(result: Loose): boolean {
  const hasFile = partsOf(result).some(({ type }) => type === "file");
  return textOf(result) !== "" && !callsTool(result) && !hasFile && !isStandIn(result.providerMetadata);
}

export function flawOfResult(result: Loose, { responseFormat }: Loose): FailureKind | undefined {
  // An older provider drops a finish reason that it does not know, but keeps the body.
  const body = result.response?.body;
  const dropped = isObject(body) ? flawOfReason(finishReasonOf(body)) : undefined;
  if (dropped || responseFormat?.type !== "json" || callsTool(result)) return dropped;
  return parseJson(result.structuredOutputText ?? textOf(result)) === undefined ? "format" : undefined;
}

/** The result that a stream's parts add up to, as far as judging and caching it go. */
export function resultOfParts(parts: Loose[]): Loose {
  const content = parts
    .filter(({ type }) => !FRAMING_PART.test(type))
    .map((part) => {
      const [, type] = /^(text|reasoning)-delta$/.exec(part.type) ?? [];
      return type ? { type, text: part.delta ?? part.textDelta } : part;
    });
  const { finishReason, providerMetadata } = parts.findLast(({ type }) => type === "finish") ?? {};
  // Whether it was cut off has been judged as it came.
  const isBlank = finishReason?.unified === "interrupted";
  return { content, finishReason: isBlank ? undefined : finishReason, providerMetadata };
}

export function withMark(
  holder: Loose,
  mark: Mark,
  providerMetadata: Loose = holder.providerMetadata,
): Loose {
  if (isStandIn(providerMetadata)) return holder;
  return { ...holder, providerMetadata: { ...providerMetadata, recourse: mark } };
}

/** The result of a step that no model answered. It has cost nothing. */
export function standInResult(spec: number, { text, model }: StandIn): Loose {
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  return {
    content: [{ type: "text", text }],
    ...endingIn(spec, { finishReason: "stop", usage }),
    warnings: [],
    // Otherwise the AI SDK names the wrapped model.
    response: { modelId: model ?? "degraded" },
  };
}

export function standInParts(spec: number, standIn: StandIn): Loose[] {
  const { finishReason, usage, response } = standInResult(spec, standIn);
  const id = "recourse";
  return [
    { type: "stream-start", warnings: [] },
    { type: "response-metadata", ...response },
    { type: "text-start", id },
    { type: "text-delta", id, delta: standIn.text },
    { type: "text-end", id },
    { type: "finish", finishReason, usage },
  ];
}

export function markOf(status: RunStatus, { modelId, provider }: Model): Mark {
  return { status, model: modelId, provider };
}

export function markOfStandIn({ model, provider }: StandIn): Mark {
  return model === undefined ? { status: "degraded" } : { status: "cached", model, provider };
}
