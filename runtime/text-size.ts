import { fingerprint } from "./health/address.js";
import type { Guess } from "./limits/demand.js";
import { isObject, type Loose } from "./shape.js";

const OPAQUE_FIELD = /image|audio|result|data|url|bytes|base64|encrypted|signature/i;
const ENCODED = /^(data:[^,]{0,200},)?[\w+/-]{200}/;
/** The rule of thumb that providers give. In bytes, it holds roughly for other scripts too. */
const BYTES_PER_TOKEN = 4;
/** Anthropic looks for a cached prompt up to so many blocks before a marker. */
const CACHE_LOOKS_BACK = 20;

/** It reads from its holder, since a Buffer has already become a list. */
function withoutOpaque(this: Loose, name: string, value: unknown): unknown {
  const first = Array.isArray(value) ? value[0] : value;
  const isEncoded = typeof first === "string" && OPAQUE_FIELD.test(name) && ENCODED.test(first);
  return isEncoded || ArrayBuffer.isView(this[name]) ? undefined : value;
}

/** A request or a message as JSON, less its files and encrypted reasoning. Those are long, but cost few tokens. */
export function textOf(request: unknown): string {
  return JSON.stringify(request, withoutOpaque) ?? "";
}

function tokensIn(text: string): number {
  return Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN);
}

const hasCacheMarker = (part: unknown): boolean =>
  isObject(part) && Boolean(part.cache_control ?? part.providerOptions?.anthropic?.cacheControl);

/** A prompt's tools and the parts of its messages, each with whether the cache is to reach as far as that. */
function blocksIn(parts: unknown[]): { block: unknown; isMarked: boolean }[] {
  return parts.flat().flatMap((item) => {
    const blocks = isObject(item) && Array.isArray(item.content) ? item.content : [item];
    return blocks.map((block) => ({ block, isMarked: hasCacheMarker(block) || hasCacheMarker(item) }));
  });
}

/** A marker moves from turn to turn, so it is no part of what is cached. */
function prefixesOf(blocks: { block: unknown }[]): { id: string; tokens: number }[] {
  let prefix = { id: "", tokens: 0 };
  const prefixes = blocks.map(({ block }) => {
    const text = textOf(
      isObject(block) ? { ...block, cache_control: undefined, providerOptions: undefined } : block,
    );
    return (prefix = { id: fingerprint(prefix.id + text), tokens: prefix.tokens + tokensIn(text) });
  });
  return prefixes.slice(-CACHE_LOOKS_BACK);
}

/** `parts` go in the order in which the model reads them. */
export function guessSize(parts: unknown[], maxOutputTokens: unknown): Guess {
  const guess: Guess = { inputTokens: tokensIn(textOf(parts)) };
  if (typeof maxOutputTokens === "number") guess.maxOutputTokens = maxOutputTokens;
  const blocks = blocksIn(parts);
  const cached = blocks.slice(0, blocks.findLastIndex(({ isMarked }) => isMarked) + 1);
  let prefixes: ReturnType<typeof prefixesOf> | undefined;
  return cached.length ? { ...guess, cacheable: () => (prefixes ??= prefixesOf(cached)) } : guess;
}
