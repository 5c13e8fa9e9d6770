import { isBuffered } from "../classify/answer.js";
import { isResponse, streamOf } from "../shape.js";

export interface AbortListener {
  onAbort(reason: unknown): void;
}

// One real listener per signal, however many calls share it: Node warns about more than ten.
const listenersOf = new WeakMap<AbortSignal, Set<AbortListener>>();

function dispatch(this: AbortSignal): void {
  for (const listener of listenersOf.get(this) ?? []) listener.onAbort(this.reason);
}

export function listen(signal: AbortSignal, listener: AbortListener): void {
  if (!listenersOf.has(signal)) {
    listenersOf.set(signal, new Set());
    signal.addEventListener("abort", dispatch);
  }
  listenersOf.get(signal)!.add(listener);
}

export function unlisten(signal: AbortSignal, listener: AbortListener): void {
  const listeners = listenersOf.get(signal);
  if (!listeners?.delete(listener) || listeners.size) return;
  listenersOf.delete(signal);
  signal.removeEventListener("abort", dispatch);
}

let finishedStreams: FinalizationRegistry<[AbortSignal, AbortListener]> | undefined;

/**
 * Lets the caller's signal cancel a returned stream. Its end cannot be seen from here, so the link lasts
 * until the stream is collected. `AbortSignal.any` would leak: SDKs leave their listeners on it.
 */
export function linkStream(value: unknown, signal: AbortSignal, controller: AbortController): void {
  const stream = streamOf(value);
  if (!stream || (isResponse(value) && isBuffered(value))) return;
  const listener = { onAbort: controller.abort.bind(controller) };
  listen(signal, listener);
  if (typeof FinalizationRegistry === "undefined") return;
  finishedStreams ??= new FinalizationRegistry((link) => unlisten(...link));
  finishedStreams.register(stream, [signal, listener]);
}
