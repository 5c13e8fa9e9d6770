// Signed reasoning and the ids of stored items mean something only to whoever made them. An application sends them
// back with its next request, perhaps from another process, so a fallback's are marked in the answer itself.
import { fingerprint } from "../health/address.js";
import { isObject, type Loose } from "../shape.js";
import type { CallIds } from "./call-ids.js";

const MARK = "_recourse_";

/** An id or a signature that shows itself to be a fallback's. */
export function marked(prefix: string, seed: string): string {
  return prefix + MARK + fingerprint(seed);
}

/** For an id, a signature or a request's whole body. */
export function isMarked(text: unknown): boolean {
  return typeof text === "string" && text.includes(MARK);
}

export interface History {
  /** What has to be the same for one request's history to be good in another. */
  belongsTo: "host" | "account" | "model";
  /** Makes a request fit for a vendor that did not make the ids and signatures which are `isForeign`. */
  leaveOut(request: Loose, isForeign: (idOrSignature: unknown) => boolean, ids: CallIds): void;
  /** Makes a fallback's answer, or one event of it, fit to go back to the first vendor. */
  disown(answer: Loose, request: Loose, fitId: (id: unknown, place: unknown) => string): void;
}

/** A field that ought to be a list of objects. The vendor is the one to say if it is not. */
export function listIn(value: unknown): Loose[] {
  return [value].flat().filter(isObject);
}
