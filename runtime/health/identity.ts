// One endpoint, key and model are one target, whichever route reaches them, and a selector picks them alike.
import { type Limits, limitsFor, type RateLimit } from "../limits/rate-limit.js";
import { isObject } from "../shape.js";
import { type Address, addressAt, fingerprint } from "./address.js";
import { clientAddress } from "./clients.js";

/** Where a tier's requests go, as its run or its adapter tells. */
export interface Destination {
  name: string;
  model?: string;
  /** The `target` option that applies to it. */
  target?: string | object | null;
  /** What an adapter sees of the request. It is the target, unless one is given. */
  address?: Address;
  /** It is a fallback that has the run's target for want of its own, so a model in that is not its model. */
  isInherited?: boolean;
}

export interface Identity {
  /** Tiers with the same key share their health. */
  key: string;
  name: string;
  tier: string;
  /** Where they are known. The account is the host with a hash of the endpoint and key. */
  host?: string;
  account?: string;
  model?: string;
  /** The name says nothing to other processes, or to a reader of the log. */
  isAnonymous: boolean;
  /** The key under which earlier releases share it, on this route. Absent if it is not shared at all. */
  storedKey: string | undefined;
  /** Each selector that picks it. */
  selectors: string[];
  limits: Limits | undefined;
}

/** "openai", both of "api.openai.com" and of the AI SDK's "openai.chat". The dot in "gpt-4.1" is not of that sort. */
const DOMAIN = /([^.]+?)(?:apis)?\.[a-z][^.]*$/i;
const VENDOR_DOMAIN =
  /^(openai|anthropic|google|azure|amazonaws|groq|mistral|cohere|openrouter|together|deepseek|x|fireworks|cerebras|perplexity|deepinfra|moonshot|huggingface|nvidia|sambanova)$/;

const objectNames = new WeakMap<object, string>();
let objectCount = 0;

function addressOf(part: unknown): Address {
  if ((isObject(part) || typeof part === "function") && !(part instanceof URL)) {
    const address = clientAddress(part);
    if (!address && !objectNames.has(part)) objectNames.set(part, `object #${++objectCount}`);
    return address ?? { label: objectNames.get(part) };
  }
  const text = String(part ?? "");
  if (!/:\/\/|\?/.test(text)) return { label: text.replace(/^models\//, ""), storedName: text };
  // A URL may hold a key, so only its host is shown.
  const address = URL.canParse(text) ? addressAt(new URL(text)) : { host: "url", key: text };
  return { ...address, storedName: `${address.host} #${fingerprint(text)}` };
}

function partsOf({ target, address }: Destination): Address[] {
  if (typeof target === "string") return [{ label: target, storedName: target }];
  if (Array.isArray(target) && target.length) return target.map(addressOf);
  return target ? [addressOf(target)] : [address ?? { storedName: "" }];
}

/** At another vendor's host, the SDK of OpenAI or Anthropic says only which API is spoken there. */
export function vendorsOf({ host, sdk, label }: Address): (string | undefined)[] {
  const domain = DOMAIN.exec(host ?? label?.split(" ")[0] ?? "")?.[1];
  const isBorrowed = VENDOR_DOMAIN.test(domain ?? "") && (sdk === "openai" || sdk === "anthropic");
  return [domain, isBorrowed ? undefined : sdk];
}

const joined = (texts: (string | undefined)[]): string => [...new Set(texts)].filter(Boolean).join(" ");

const valuesIn = (parts: Address[], field: keyof Address): string[] =>
  parts.map((part) => part[field]).filter(Boolean) as string[];

function accountOf(parts: Address[]): string | undefined {
  const hosts = valuesIn(parts, "host");
  // One SDK sends a key as a bearer token, and another sends it bare.
  const secret = [...valuesIn(parts, "base"), ...valuesIn(parts, "key")].join(" ").replace(/Bearer /gi, "");
  return hosts.length || secret ? joined([...hosts, `#${fingerprint(secret)}`]) : undefined;
}

/** The tier's name, and each model, host and vendor that it is known to reach. */
function namesOf(tier: Destination, parts: Address[]): (string | undefined)[] {
  const { name, model, address = {}, isInherited } = tier;
  const words = valuesIn(parts, "label").join(" ").split(" ");
  // A model in the run's target is not that of a tier which has its own, nor that of a fallback.
  const inTarget = isInherited || model ? [] : [...valuesIn(parts, "model"), ...words];
  const names = [name, model, address.model, ...inTarget];
  for (const part of [...parts, address]) names.push(part.host, ...vendorsOf(part));
  return names;
}

/** `models` are those of the run, and `isFirst` says that the tier is its first. */
export function identify(
  tier: Destination,
  run: { models: readonly unknown[]; isFirst: boolean; rateLimit: readonly RateLimit[] },
): Identity {
  const parts = partsOf(tier);
  const account = accountOf(parts);
  const labels = valuesIn(parts, "label").filter((label) => !account || !run.models.includes(label));
  const ownModel = account && (tier.model ?? joined(valuesIn(parts, "model")));
  const name = (account ? joined([account, ...labels, ownModel]) : labels.join(" ")) || "default";
  // Where the endpoint, key or model is not known, the tier's name has to tell targets apart.
  const model = account && !tier.isInherited ? ownModel || labels.at(-1) : undefined;
  const key = model ? name : `${name}\0${tier.name}`;

  const isLocal = parts.some(({ storedName }) => storedName === undefined);
  const storedName = valuesIn(parts, "storedName").join(" ") || "default";
  const ofTarget = [name, account, storedName, storedName.split(" ")[0]];
  const selectors = [...namesOf(tier, parts), ...ofTarget, run.isFirst && "first"].filter(
    Boolean,
  ) as string[];
  // These may pick only some of the target's requests.
  const partial = ["first", model && tier.name !== model && tier.name, tier.target && tier.address?.model];
  return {
    key,
    name,
    tier: tier.name,
    host: parts.find(({ host }) => host)?.host,
    account,
    model,
    isAnonymous: isLocal || name === "default",
    storedKey: isLocal ? undefined : `${storedName}\0${tier.name}`,
    selectors,
    limits: limitsFor(run.rateLimit, selectors, partial),
  };
}
