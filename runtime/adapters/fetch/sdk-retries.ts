// The SDKs that Stainless generates, such as openai and Anthropic's, may have their own retries on. A response tells
// them not to retry. But they also retry when `fetch` throws, and when their own timeout ends it, so each such
// retry has to go on from where the last left off.
import { SPENT } from "../../classify/evidence.js";
import type { RunFailure } from "../../classify/kinds.js";
import type { SteadyClock } from "../../clock.js";
import { fingerprint } from "../../health/address.js";
import { withOwnHeaders } from "../../run/response-body.js";
import { isObject, isResponse } from "../../shape.js";

/** An SDK's longest backoff is 8 s. */
const RETRY_COMES_WITHIN_MS = 10_000;

/** What one `fetch` leaves for the SDK's next retry of the same request. */
export interface Leftover {
  key: string;
  expiresAt: number;
  firstTriedAt: number;
  /** On the request's own tier. */
  attemptsMade: number;
  /** The SDK's timeout has ended the run. `hungAt` is when the attempt began that it cut off on the request's own tier. */
  timeout?: { hungAt: number | undefined };
  /** The run has failed for good with this, and the retry is to send nothing. */
  thrown?: { error: unknown };
}

function isRetriedBySdks({ status, headers }: Response): boolean {
  return status >= 500 || [408, 409, 429].includes(status) || headers.get("x-should-retry") === "true";
}

/** Tells an SDK, and a run round it, that the attempts for this response have been made. */
export function withoutRetry(response: Response): Response {
  if (response.ok || !isRetriedBySdks(response)) return response;
  const marked = withOwnHeaders(response);
  marked.headers.set("x-should-retry", "false");
  return marked;
}

/** The same for an error that is thrown. */
export function spent<E>(error: E): E {
  if (isObject(error)) Reflect.defineProperty(error, SPENT, { value: true });
  return error;
}

/** One call of `fetch` by such an SDK. */
export class SdkCall {
  readonly earlier: Leftover | undefined;
  /** The SDK is to make the wait before the next attempt, and that attempt. */
  takenOverMs: number | undefined;
  /** Rounded down to whole seconds. openai does not send a timeout that is set on the client. */
  readonly leastTimeoutMs: number;
  readonly #retryCount: number;
  readonly #timesOutAt: number;
  readonly #startedAt: number;

  constructor(
    readonly request: { headers: Headers; text: () => string },
    readonly leftovers: Leftover[],
    readonly clock: SteadyClock,
  ) {
    const { headers } = request;
    this.#retryCount = Number(headers.get("x-stainless-retry-count"));
    this.#startedAt = clock.now();
    this.leastTimeoutMs = 1000 * Number(headers.get("x-stainless-timeout") ?? Infinity);
    this.#timesOutAt = clock.now() + this.leastTimeoutMs + 1000;
    const key = this.#retryCount > 0 && this.#keyFor(this.#retryCount);
    const index = key ? leftovers.findIndex((leftover) => leftover.key === key) : -1;
    if (index >= 0) [this.earlier] = leftovers.splice(index, 1);
  }

  get attemptsMade(): number {
    return this.earlier?.attemptsMade ?? 0;
  }

  /**
   * Its retries may be off, so it gets a wait only if its timeout would end that anyway, or once it has shown that it
   * retries. It then gives the next attempt the whole of its timeout.
   * Where its timeout does cut the wait for a hint short, the next request comes early. Under
   * `maxRetries: 1`, that loses the call.
   */
  takesOverWait(ms: number, { value }: RunFailure): boolean {
    const wouldRetry = value === undefined || (isResponse(value) && isRetriedBySdks(value));
    if (wouldRetry && (this.#retryCount === 1 || this.clock.now() + ms >= this.#timesOutAt))
      this.takenOverMs = ms;
    return this.takenOverMs !== undefined;
  }

  leave(attempts: number, { thrown, timeout }: Partial<Leftover> = {}): void {
    const { leftovers } = this;
    const now = this.clock.now();
    const expired = leftovers.findIndex(({ expiresAt }) => expiresAt > now);
    leftovers.splice(0, expired < 0 ? leftovers.length : expired);
    leftovers.push({
      key: this.#keyFor(this.#retryCount + 1),
      expiresAt: now + (this.takenOverMs ?? 0) + RETRY_COMES_WITHIN_MS,
      firstTriedAt: this.earlier?.firstTriedAt ?? this.#startedAt,
      attemptsMade: this.attemptsMade + attempts,
      timeout,
      thrown,
    });
  }

  #keyFor(retryCount: number): string {
    return `${retryCount} ${fingerprint(this.request.text())}`;
  }
}
