// A conversation's earlier answers may be of several models, and what one has signed or stored, another refuses.
import type { Model } from "../../fallback-models.js";
import { type Address, fingerprint } from "../../health/address.js";
import type { Loose } from "../../shape.js";
import { CallIds } from "../../wire/call-ids.js";
import { familyOf } from "./vendor.js";

/** Where a fallback's parts name their origin, in the metadata that the AI SDK sends back with them. */
const ORIGIN = "recourseOrigin";

/** Models of one origin can read each other's history. It names the account, and after a dot the model. */
export function originOf(model: Model, { host, base, key }: Address, isFallback: boolean): string {
  // A model that hides its key may hide its host too.
  const account = fingerprint(JSON.stringify([host, base, key ?? isFallback]));
  // OpenAI's history belongs to the account alone.
  return `${account}.${familyOf(model) === "openai" ? "" : fingerprint(model.modelId)}`;
}

/** For a part of a fallback's answer. A plain text needs none, and with metadata an empty one would be kept. */
export function withOrigin(part: Loose, origin: string): Loose {
  const { type, providerMetadata } = part;
  const isInHistory = /^(text|reasoning|tool-)/.test(type);
  const needsOrigin =
    isInHistory && (providerMetadata || /^(tool-call|tool-result|reasoning(-start)?)$/.test(type));
  return needsOrigin
    ? { ...part, providerMetadata: { ...providerMetadata, [ORIGIN]: { id: origin } } }
    : part;
}

export function mapParts(
  prompt: Loose[],
  map: (part: Loose, message: Loose, index: number) => Loose | [],
): Loose[] {
  return prompt.flatMap((message, index) => {
    if (!Array.isArray(message.content) || !message.content.length) return message;
    const content = message.content.flatMap((part: Loose) => map(part, message, index));
    return content.length ? { ...message, content } : [];
  });
}

export function withFitIds(
  prompt: Loose[],
  model: Model,
  isForeign: (part: Loose) => boolean = () => true,
): Loose[] {
  const ids = new CallIds(`${model.provider} ${model.modelId}`);
  return mapParts(prompt, (part) => {
    if (part.type === "tool-call")
      return { ...part, toolCallId: ids.ofCall(part.toolCallId, isForeign(part)) };
    return part.type === "tool-result" ? { ...part, toolCallId: ids.ofResult(part.toolCallId) } : part;
  });
}

function withoutThinking({ providerOptions, ...params }: Loose): Loose {
  const { anthropic, bedrock } = providerOptions ?? {};
  const changed = {
    ...(anthropic?.thinking && { anthropic: { ...anthropic, thinking: undefined } }),
    ...(bedrock?.reasoningConfig && { bedrock: { ...bedrock, reasoningConfig: undefined } }),
  };
  return { ...params, reasoning: undefined, providerOptions: { ...providerOptions, ...changed } };
}

const accountOf = (origin: string): string | undefined => origin.split(".")[0];
const isReasoning = ({ type }: Loose): boolean => type.startsWith("reasoning");

/** What a model may see of a part that another has made. An empty list leaves it out. */
function portablePart(part: Loose, isSameAccount: boolean): Loose | [] {
  // What a vendor's own tools did is known to that account alone.
  if (part.providerExecuted || part.type === "tool-result" || part.type === "custom")
    return isSameAccount ? part : [];
  if (isReasoning(part) || part.text === "") return [];
  const { cacheControl } = part.providerOptions?.anthropic ?? {};
  return { ...part, providerOptions: cacheControl && { anthropic: { cacheControl } } };
}

/** A step's options, without what other origins than the model's have left in its prompt. */
export function withOwnHistory(
  params: Loose,
  model: Model,
  origins: { own: string; wrapped: string },
): Loose {
  const { prompt } = params;
  const originIn = (part: Loose): string => String(part.providerOptions?.[ORIGIN]?.id ?? origins.wrapped);
  const isForeign = (part: Loose): boolean => originIn(part) !== origins.own;
  const foreignIn = ({ role, content }: Loose): Loose[] =>
    role === "assistant" ? content.filter(isForeign) : [];
  if (!Array.isArray(prompt) || !prompt.some((message) => foreignIn(message).length)) return params;

  // With thinking on, Claude wants a turn with tools to open with thinking of its own.
  const turnStart = prompt.findLastIndex(({ role }) => role === "user");
  const isSharedTurn =
    familyOf(model) === "anthropic" &&
    prompt
      .slice(turnStart + 1)
      .some((message) => foreignIn(message).some(({ type }) => type === "tool-call"));

  const own = mapParts(withFitIds(prompt, model, isForeign), (part, { role }, index) => {
    if (role !== "assistant") return part;
    if (isForeign(part)) return portablePart(part, accountOf(originIn(part)) === accountOf(origins.own));
    return isReasoning(part) && isSharedTurn && index > turnStart ? [] : part;
  });
  return { ...(isSharedTurn ? withoutThinking(params) : params), prompt: own };
}
