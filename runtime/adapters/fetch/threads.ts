// Anthropic's tool runner leaves its conversation in a thread at the vendor, and sends only what is new. No fallback
// could answer that. But told that the thread is lost, the SDK sends the whole conversation again.
import type { RunFailure } from "../../classify/kinds.js";
import { isWhole } from "../../run/response-body.js";
import type { Tier } from "../../run/tiers.js";
import type { Outcome } from "../../run/types.js";
import { isResponse } from "../../shape.js";
import { isMarked } from "../../wire/history.js";
import type { FollowedRun } from "./follow.js";
import type { Outgoing } from "./outgoing.js";
import type { SdkCall } from "./sdk-retries.js";

/** The vendor is up, and objects to the thread. Whoever keeps that has to hear it, and can often do without. */
export async function refusesThread(failure: RunFailure | undefined): Promise<boolean> {
  const response = failure?.value;
  if (!isResponse(response) || !isWhole(response)) return false;
  return /"error_code":\s*"thread_/.test(await response.clone().text());
}

export function threadLost(): Response {
  const message = "llm-recourse: a fallback needs the whole conversation";
  const error = { type: "not_found_error", message, details: { error_code: "thread_not_found" } };
  return Response.json({ type: "error", error }, { status: 404 });
}

/** A request that begins or continues a thread. Its run is like any other, until that turns to a fallback. */
export class ThreadTurn {
  /** The answer that it goes on from. */
  readonly #previousId: unknown;
  readonly #hasHostedTools: boolean;
  readonly #canBeResent: boolean;
  /** Set while the SDK waits for its response. */
  #awaited: FollowedRun | undefined;
  #isGivenUp = false;

  constructor(
    { json, given }: Outgoing,
    readonly sdk: SdkCall | undefined,
    readonly fallbacks: Tier[],
  ) {
    this.#previousId = json!.thread.previous_message_id;
    this.#hasHostedTools = Boolean(json!.mcp_servers?.length || json!.container);
    const isSdksThread = given.headers.get("x-stainless-helper")?.includes("message-thread");
    this.#canBeResent = Boolean(this.#previousId && isSdksThread && fallbacks.length);
  }

  /** The vendor never gave the answer before this one, or has let this request time out. */
  get isLost(): boolean {
    return isMarked(this.#previousId) || (this.#canBeResent && this.sdk?.earlier?.timeout !== undefined);
  }

  /** A hedge ends the request, and its copy would run the tools at the vendor once more. */
  get takesHedge(): boolean {
    return !(this.#previousId && this.#hasHostedTools);
  }

  /**
   * How long after the request its stream may wait for content. Once the SDK has the stream, it is too late to answer
   * that the thread is lost. But the SDK's timeout runs until then, so the wait ends before that, unless a hedge does.
   */
  #holdMs(hedgeAfterMs: number): number {
    const timeoutMs = this.sdk?.leastTimeoutMs ?? Infinity;
    return hedgeAfterMs < timeoutMs ? Infinity : 0.9 * timeoutMs;
  }

  get tiers(): Tier[] {
    return this.fallbacks.map((tier) => ({
      ...tier,
      uncarried: async (lastFailure) => {
        if (await refusesThread(lastFailure)) return "thread";
        if (!this.#previousId) return tier.uncarried?.(lastFailure);
        this.#giveUp();
        return "thread";
      },
    }));
  }

  /** Gives nothing if the run was given up, for the SDK to send the whole conversation. */
  async outcomeOf(followed: FollowedRun): Promise<Outcome<unknown> | undefined> {
    if (!this.#canBeResent) return followed.outcome();
    this.#awaited = followed;
    const outcome = await followed.outcome(this.#holdMs(followed.run.hedgeAfterMs));
    this.#awaited = undefined;
    return this.#isGivenUp ? undefined : outcome;
  }

  #giveUp(): void {
    if (!this.#awaited) return;
    this.#isGivenUp = true;
    this.#awaited.cancel();
  }
}
