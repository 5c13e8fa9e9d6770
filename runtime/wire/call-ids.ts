import { fingerprint } from "../health/address.js";

/** Anthropic's alphabet, and the length that Chat Completions allows. */
const FITS_MOST = /^[\w-]{1,40}$/;
const FITS_MISTRAL = /^[a-z\d]{9}$/i;

/** Nine letters or digits, which every API takes. */
export function callIdFrom(seed: string): string {
  return fingerprint(seed).slice(0, 9);
}

/** `recipient` is any text that names the host, the provider or the model which is to read a conversation. */
export function isMistral(recipient: string): boolean {
  return /(mis|mix|mini|magi|code|dev|pix)s?tral/i.test(recipient);
}

export function isFitId(id: unknown, recipient: string): boolean {
  return typeof id === "string" && (isMistral(recipient) ? FITS_MISTRAL : FITS_MOST).test(id);
}

/** Gives a conversation's tool calls, in order, ids that another vendor takes. Some issue odd, empty or repeated ones. */
export class CallIds {
  readonly #used = new Set<string>();
  readonly #unanswered = new Map<string, string[]>();

  constructor(readonly recipient: string) {}

  /** A vendor's own id is kept, whatever it is like. */
  ofCall(id: string, isForeign = true): string {
    const isKept = !isForeign || (isFitId(id, this.recipient) && !this.#used.has(id));
    const fit = isKept ? id : callIdFrom(`${this.#used.size} ${id}`);
    this.#used.add(fit);
    this.#unanswered.set(id, [...(this.#unanswered.get(id) ?? []), fit]);
    return fit;
  }

  ofResult(id: string): string {
    return this.#unanswered.get(id)?.shift() ?? id;
  }
}
