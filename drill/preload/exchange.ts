import { executionAsyncResource } from "node:async_hooks";
import { classify } from "../../runtime/classify/classify.js";
import type { FailureKind } from "../../runtime/classify/kinds.js";
import { ignore } from "../../runtime/shape.js";
import { type Refusal, refusalAt } from "../../runtime/wire/errors.js";
import type { Result } from "../events.js";
import { type Head, judgeHead, judgeResponse } from "./answer.js";
import type { Sent } from "./failures.js";
import { clearTimeout, now, setTimeout } from "./real-time.js";
import type { Recorder } from "./recorder.js";
import { currentStep } from "./trail.js";

/** A fault takes a moment, as a real one does. A retry with no wait would otherwise starve the process. */
export const LATENCY_MS = 10;
/** A longer body is passed on without being judged. */
const MAX_KEPT_BYTES = 32 * 2 ** 20;

/** An application may stop at it, and neither read on nor cancel. */
const LAST_EVENT = /^data: ?(\[DONE\]|\{"type": ?"(message_stop|response\.completed)")/m;

/** As a proxy's page that has been given the wrong type. */
const NOT_JSON: Refusal = {
  status: 200,
  headers: { "content-type": "application/json" },
  body: "<html><body>Please wait</body></html>",
};

interface Parts {
  sent: Sent;
  url: URL;
  fault: FailureKind | undefined;
  onHit(): void;
  onHung(): void;
  /** It will get no answer. That is told as soon as it is known, since a retry may come before its end. */
  onLost(): void;
}

/** One LLM request and its response. `fetch` and `node:http` tell it what they see, and ask it what to do. */
export class Exchange {
  readonly #parts: Parts;
  #head: Head | undefined;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #isHit = false;
  #wasHung = false;
  #ending: Promise<void> | undefined;
  readonly #cleanUps: (() => void)[] = [];

  constructor(
    readonly recorder: Recorder,
    parts: Parts,
  ) {
    this.#parts = parts;
  }

  /** Whether the request is to reach its vendor. If not, `fail` says what comes back. */
  get isSent(): boolean {
    return !this.#parts.fault || this.#parts.fault === "incomplete_output";
  }

  /** Whether the connection is to break in the middle of the answer that has begun. */
  get isToBeCut(): boolean {
    return this.#parts.fault === "incomplete_output" && this.#head!.status < 300;
  }

  /** After a moment or a hang, gives the vendor's reply, or none for a broken connection. Never, if it ends first. */
  fail(deliver: (reply: Refusal | undefined) => void): void {
    const { url, fault, sent, onHung } = this.#parts;
    const hangs = fault === "timeout";
    const release = (): void => {
      this.#wasHung = hangs && sent.patientUntil > 0;
      if (hangs) onHung();
      deliver(fault === "format" ? NOT_JSON : refusalAt(url, fault!));
    };
    const timer = setTimeout(release, Math.max(LATENCY_MS, hangs ? sent.patientUntil - now() : 0));
    this.untilEnd(() => clearTimeout(timer));
    this.hit();
  }

  untilEnd(cleanUp: () => void): void {
    this.#cleanUps.push(cleanUp);
  }

  hit(): void {
    const { sent, fault, onHit, onLost } = this.#parts;
    this.#isHit = true;
    onHit();
    onLost();
    this.recorder.write({ type: "hit", id: sent.id, kind: fault! });
  }

  respond(head: Head): void {
    const { sent } = this.#parts;
    const result = this.#asHit(judgeHead(head));
    this.#head = head;
    sent.isRedirected = head.status >= 300 && head.status < 400;
    if (result.status !== "success") this.#lose();
    this.recorder.write({ type: "response", id: sent.id, time: now(), result });
  }

  /** Settles once all that it has shown is written. */
  async receive(chunk: Uint8Array): Promise<void> {
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_KEPT_BYTES) this.#chunks = [];
    // The application may do as it likes with the original.
    else this.#chunks.push(Buffer.from(chunk));
    const text = this.#chunks.at(-1)?.toString("latin1") ?? "";
    if (text.endsWith("\n") && LAST_EVENT.test(text)) await this.end();
  }

  /** Its sender is giving it up right now. An SDK's own timeout has no telling reason, but comes from its timer. */
  cancel(reason: unknown): Promise<void> {
    const isTimer = executionAsyncResource().constructor?.name === "Timeout";
    const isTimeout =
      classify(reason).kind === "timeout" || (isTimer && currentStep() === this.#parts.sent.step);
    return this.end(isTimeout ? "timeout" : "aborted");
  }

  /** The response is over: whole, or stopped by this kind of failure. Only the first call counts. */
  end(stop?: FailureKind): Promise<void> {
    return (this.#ending ??= this.#end(stop).catch(ignore));
  }

  #asHit(result: Result): Result {
    return this.#isHit ? { ...result, status: "failed", kind: this.#parts.fault } : result;
  }

  #lose(): void {
    const { sent, onLost } = this.#parts;
    if (!sent.isOver && !this.#isHit) onLost();
    sent.isOver = true;
  }

  async #end(stop: FailureKind | undefined): Promise<void> {
    const [{ id, isRedirected }, time] = [this.#parts.sent, now()];
    for (const cleanUp of this.#cleanUps) cleanUp();
    if (isRedirected) return;
    if (!this.#head || this.#isHit) this.#lose();
    const body = this.#bytes > MAX_KEPT_BYTES ? undefined : Buffer.concat(this.#chunks.splice(0));
    const { hasContent, ...judged } = await judgeResponse(this.#head, body, stop);
    const result = this.#asHit(judged);
    if (result.status !== "success") this.#lose();
    this.recorder.write({ type: "end", id, time, result, hasContent, wasHung: this.#wasHung });
  }
}
