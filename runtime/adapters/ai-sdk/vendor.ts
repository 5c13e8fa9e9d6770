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

const CREDENTIAL_NAME =
  /auth|key|token|secret|cookie|credential|passw|signature|session|jwt|organization|project/i;
const CREDENTIAL_VALUE = /\b(Bearer|Basic) \S|\bsk-[\w-]{8}|\beyJ[\w-]+\./;
/** Provider options that stand for a conversation or a document which the provider holds. */
const STORED_CONTEXT = ["previousResponseId", "conversation", "previousInteractionId", "cachedContent"];

/** The name alone does not tell: `createOpenAI({ baseURL })` reaches many vendors. */
function isSameVendor(one: Model, other: Model): boolean {
  const [name, otherName] = [one, other].map(({ provider }) => provider.split(".")[0]);
  const address = baseUrlOf(one);
  return name === otherName && typeof address === "string" && address === baseUrlOf(other);
}

/** The headers of a call to `wrapped` that may go to `fallback`. Credentials stay with their vendor. */
export function headersFor(fallback: Model, wrapped: Model, headers: RequestHeaders): RequestHeaders {
  if (isSameVendor(wrapped, fallback)) return headers;
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value = ""]) => !CREDENTIAL_NAME.test(name) && !CREDENTIAL_VALUE.test(value),
    ),
  );
}

/** Whether the request is whole without what the wrapped model's vendor has stored. An answer to half of it would mislead. */
export function canContinue(fallback: Model, wrapped: Model, { providerOptions = {} }: Loose): boolean {
  const refersToStored = Object.values<Loose>(providerOptions).some((options) =>
    STORED_CONTEXT.some((name) => options?.[name]),
  );
  return !refersToStored || isSameVendor(wrapped, fallback);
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
  { isFallback }: { isFallback: boolean },
): Promise<Address> {
  const pending = (async () => model.config?.headers?.())().catch(() => undefined);
  const own = await (isFallback ? ifAtHand(pending) : pending);
  // A call's header replaces the model's whatever their case.
  const merged = Object.entries({ ...own, ...headers }).map(([name, value]) => [name.toLowerCase(), value]);
  const address = apartIfProtected(modelAddress(model, Object.fromEntries(merged)), model);
  return { ...address, storedName: storedNameOf(model.provider, undefined, address.key) };
}
