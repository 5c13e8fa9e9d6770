import { aName, type Check, expecting, expectingSecret, fields } from "../../check.js";
import { aLanguageModel, type Model } from "../../fallback-models.js";
import { type Address, isSameTarget } from "../../health/address.js";
import type { Tier } from "../../run/tiers.js";
import { isObject } from "../../shape.js";
import { addressOf } from "../ai-sdk/vendor.js";
import type { SameApiFallback } from "./endpoint.js";
import type { Outgoing } from "./outgoing.js";
import { sameApiTier } from "./same-api.js";
import type { Send } from "./send.js";
import { translatedTier } from "./translated.js";

export type Fallback = Model | SameApiFallback;

const isSameApi = (entry: unknown): entry is SameApiFallback => isObject(entry) && !("modelId" in entry);

function isHeaders(headers: unknown): boolean {
  try {
    new Headers(headers as HeadersInit);
    return Object.values(headers!).every((value) => typeof value === "string");
  } catch {
    return false;
  }
}

function isBaseUrl(text: unknown): boolean {
  const url = typeof text === "string" && URL.canParse(text) && new URL(text);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const SAME_API: Record<keyof SameApiFallback, Check> = {
  model: aName,
  baseURL: expectingSecret("an http or https URL with no user or password", isBaseUrl),
  apiKey: expectingSecret(
    "a key on one line",
    (key) => typeof key === "string" && key.trim() && isHeaders({ key }),
  ),
  headers: expectingSecret("an object of header names and strings", isHeaders),
};

export const aFallback: Check = (entry, path) => {
  if (!isSameApi(entry)) return aLanguageModel(entry, path);
  const given = Object.keys(entry);
  // A field that is `undefined` is most likely a variable that is not set.
  fields(SAME_API, ...given)(entry, path);
  expecting("a model, or an object with some of model, baseURL, apiKey, headers", () => given.length)(
    entry,
    path,
  );
};

/** Makes the tiers after a request's own. */
export class FallbackTiers {
  readonly #addresses = new WeakMap<Model, Address>();

  constructor(readonly warn: (message: string) => void) {}

  /** One that is the request's own target would only repeat its attempts, and is left out. */
  async of(fallbacks: readonly Fallback[], outgoing: Outgoing, send: Send): Promise<Tier[]> {
    const tiers: Tier[] = [];
    for (const [index, entry] of fallbacks.entries()) {
      const tier = isSameApi(entry)
        ? sameApiTier(entry, entry.model ?? `fallback ${index + 1}`, outgoing, send)
        : {
            ...translatedTier(entry, outgoing),
            address: this.#addresses.get(entry) ?? (await this.#learn(entry)),
          };
      if (!isSameTarget(tier.address!, outgoing.traits.address)) tiers.push(tier);
    }
    return tiers;
  }

  async #learn(model: Model): Promise<Address> {
    const address = await addressOf(model, undefined, { isFallback: true, warn: this.warn });
    // Its key may yet be loaded.
    if (address.key) this.#addresses.set(model, address);
    return address;
  }
}
