import type { Guess } from "./limits/demand.js";
import { isObject, type Loose } from "./shape.js";

const OPAQUE_FIELD = /image|data|url|bytes|base64|encrypted|signature/i;
const ENCODED = /^(data:[^,]{0,200},)?[\w+/-]{200}/;
/** The rule of thumb that providers give. In bytes, it holds roughly for other scripts too. */
const BYTES_PER_TOKEN = 4;

/** It reads from its holder, since a Buffer has already become a list. */
function withoutOpaque(this: Loose, name: string, value: unknown): unknown {
  const isEncoded = typeof value === "string" && OPAQUE_FIELD.test(name) && ENCODED.test(value);
  return isEncoded || ArrayBuffer.isView(this[name]) ? undefined : value;
}

/** A request or a message as JSON, less its files and encrypted reasoning. Those are long, but cost few tokens. */
export function textOf(request: unknown): string {
  return JSON.stringify(request, withoutOpaque) ?? "";
}

/** The part of a request that comes after the last of Anthropic's cache markers, or nothing if it has no marker. */
function afterCacheMarker(part: unknown): unknown[] | undefined {
  if (!isObject(part) || ArrayBuffer.isView(part)) return undefined;
  if (part.cache_control ?? part.providerOptions?.anthropic?.cacheControl) return [];
  const items = Object.values(part);
  for (let index = items.length - 1; index >= 0; index--) {
    const rest = afterCacheMarker(items[index]);
    if (rest) return [rest, items.slice(index + 1)];
  }
  return undefined;
}

/** `parts` go in the order in which the model reads them. Anthropic does not count a prompt that it has cached. */
export function guessSize(parts: unknown[], maxOutputTokens: unknown): Guess {
  const text = textOf(afterCacheMarker(parts) ?? parts);
  const inputTokens = Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN);
  return typeof maxOutputTokens === "number" ? { inputTokens, maxOutputTokens } : { inputTokens };
}
