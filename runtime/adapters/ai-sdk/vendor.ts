import {
  type Address,
  apartIfProtected,
  baseUrlOf,
  modelAddress,
  storedNameOf,
} from "../../health/address.js";
import type { Loose } from "../../shape.js";
import type { Model } from "./types.js";

type RequestHeaders = Record<string, string | undefined>;

/** All of a call's headers that another vendor gets. Any other may be a credential, whatever it is called. */
const SHARED_HEADER =
  /^(user-agent|(anthropic|openai)-beta|trace(parent|state)|x-(trace|request|correlation)-id)$/i;
/** Provider options that stand for a conversation or a document which the provider holds. */
const STORED_CONTEXT = ["previousResponseId", "conversation", "previousInteractionId", "cachedContent"];

/** The name alone does not tell: `createOpenAI({ baseURL })` reaches many vendors. */
export function isSameVendor(one: Model, other: Model): boolean {
  const [name, otherName] = [one, other].map(({ provider }) => provider.split(".")[0]);
  const address = baseUrlOf(one);
  return name === otherName && typeof address === "string" && address === baseUrlOf(other);
}

/** The headers of a call to `wrapped` that may go to `fallback`. Credentials stay with their vendor. */
export function headersFor(fallback: Model, wrapped: Model, headers: RequestHeaders): RequestHeaders {
  if (isSameVendor(wrapped, fallback)) return headers;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => SHARED_HEADER.test(name)));
}

/** The option or the part that refers to what the wrapped model's vendor has stored. An answer without that would mislead. */
export function storedContextIn({ providerOptions = {}, prompt }: Loose): string | undefined {
  const parts = Array.isArray(prompt) ? prompt.flatMap(({ content }) => content) : [];
  if (parts.some(({ type, kind }) => type === "custom" && /compaction/.test(kind))) return "compaction";
  return STORED_CONTEXT.find((name) =>
    Object.values<Loose>(providerOptions).some((options) => options?.[name]),
  );
}

/** Whose rules a model follows. Claude is also served by Google's and Amazon's providers. */
export function familyOf({ provider, modelId }: Model): "anthropic" | "google" | "openai" | undefined {
  if (provider.includes("anthropic") || /anthropic\./.test(modelId)) return "anthropic";
  if (/^(google|vertex)/.test(provider)) return "google";
  return /^(openai|azure)\.|\.responses$/.test(provider) ? "openai" : undefined;
}

/** What `pending` gives without waiting for the network. */
async function ifAtHand<T>(pending: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined))));
  return Promise.race([pending, late]).finally(() => clearTimeout(timer));
}

/** A fallback may never be asked, so a token that it has to fetch is not waited for. */
export async function addressOf(
  model: Model & Loose,
  headers: RequestHeaders | undefined,
  { isFallback, warn }: { isFallback: boolean; warn: (message: string) => void },
): Promise<Address> {
  const pending = (async () => model.config?.headers?.())().catch((error) => {
    // Otherwise nobody would know until the outage.
    if (isFallback && error?.name === "AI_LoadAPIKeyError")
      warn(`the fallback ${model.modelId} cannot answer. ${error.message}`);
  });
  const own = await (isFallback ? ifAtHand(pending) : pending);
  // A call's header replaces the model's whatever their case.
  const merged = Object.entries({ ...own, ...headers }).map(([name, value]) => [name.toLowerCase(), value]);
  const address = apartIfProtected(modelAddress(model, Object.fromEntries(merged)), model);
  return { ...address, storedName: storedNameOf(model.provider, undefined, address.key) };
}
