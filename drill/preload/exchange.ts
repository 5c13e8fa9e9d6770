import type { FailureKind } from "../../runtime/classify/kinds.js";
import { ignore } from "../../runtime/shape.js";
import { refusalAt } from "../../runtime/wire/errors.js";
import type { Result } from "../events.js";
import { type Head, resultOf } from "./answer.js";
import type { Sent } from "./failures.js";
import { clearTimeout, now, setTimeout } from "./real-time.js";
import type { Recorder } from "./recorder.js";
import type { Step } from "./trail.js";

/** A fault takes a moment, as a real one does. A retry with no wait would otherwise starve the process. */
export const LATENCY_MS = 10;
/** A longer body is passed on without being judged. */
const MAX_KEPT_BYTES = 32 * 2 ** 20;

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** As a proxy's page that has been given the wrong type. */
const NOT_JSON: Reply = {
  status: 200,
  headers: { "content-type": "application/json" },
  body: "<html><body>Please wait</body></html>",
};

interface Parts extends Sent {
  url: URL;
  fault: FailureKind | undefined;
  patientUntil: number;
  onHit(): void;
  onHung(): void;
  onFailed(): void;
}

/** One LLM request and its response. `fetch` and `node:http` tell it what they see, and ask it what to do. */
export class Exchange implements Sent {
  readonly id: string;
  readonly prompt: string;
  readonly step: Step | undefined;
  readonly patientUntil: number;
  readonly #parts: Parts;
  #head: Head | undefined;
  #chunks: Uint8Array[] = [];
  #bytes = 0;
  #isHit = false;
  #hasFailed = false;
  #wasHung = false;
  #ending: Promise<void> | undefined;
  #stopWaiting: () => void = ignore;

  constructor(
    readonly recorder: Recorder,
    parts: Parts,
  ) {
    ({ id: this.id, prompt: this.prompt, step: this.step, patientUntil: this.patientUntil } = parts);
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
  fail(deliver: (reply: Reply | undefined) => void): void {
    const { url, fault, onHung } = this.#parts;
    const hangs = fault === "timeout";
    this.hit();
    const timer = setTimeout(
      () => {
        this.#wasHung = hangs;
        if (hangs) onHung();
        deliver(fault === "format" ? NOT_JSON : refusalAt(url, fault!));
      },
      Math.max(LATENCY_MS, hangs ? this.patientUntil - now() : 0),
    );
    this.#stopWaiting = () => clearTimeout(timer);
  }

  hit(): void {
    this.#isHit = true;
    this.#parts.onHit();
    this.recorder.write({ type: "hit", id: this.id, kind: this.#parts.fault! });
  }

  respond(head: Head): void {
    this.#head = head;
    if (head.status >= 300 || this.#parts.fault) this.#noteFailure();
    else this.recorder.write({ type: "answer", id: this.id, time: now() });
  }

  receive(chunk: Uint8Array): void {
    this.#bytes += chunk.length;
    if (this.#bytes > MAX_KEPT_BYTES) this.#chunks = [];
    // The application may do as it likes with the original.
    else this.#chunks.push(Buffer.from(chunk));
  }

  /** The response is over: whole, or for the reason given. Only the first call counts. */
  end(reason?: unknown): Promise<void> {
    return (this.#ending ??= this.#end(reason).catch(ignore));
  }

  /** As soon as it is known, since the retry may come before the body has been judged. */
  #noteFailure(): void {
    if (!this.#hasFailed) this.#parts.onFailed();
    this.#hasFailed = true;
  }

  async #end(reason: unknown): Promise<void> {
    const [head, time, { fault }] = [this.#head, now(), this.#parts];
    this.#stopWaiting();
    if (!head) this.#noteFailure();
    const body = this.#bytes > MAX_KEPT_BYTES ? undefined : Buffer.concat(this.#chunks.splice(0));
    const seen = await resultOf(head, body, reason);
    const result: Result = this.#isHit ? { ...seen, status: "failed", kind: fault } : seen;
    if (result.status !== "success") this.#noteFailure();
    this.recorder.write({ type: "end", id: this.id, time, result, wasHung: this.#wasHung || undefined });
  }
}
