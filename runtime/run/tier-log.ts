import type { RunFailure } from "../classify/kinds.js";
import type { Attempt, Skip, StopReason } from "../log/records.js";
import { isModelId } from "../log/usage.js";
import type { Retry } from "./retries.js";
import { loggedTarget, type Run } from "./run.js";
import type { KnownTier } from "./tiers.js";

/** One tier's part of the log. A failed attempt is written once it is known what follows it. */
export class TierLog {
  /** The run has gone elsewhere since the tier's last step. */
  isLeft = false;
  #unwritten: { attempt: Attempt; failure: RunFailure } | undefined;
  #skip: Skip | undefined;

  constructor(
    readonly run: Run,
    readonly tier: KnownTier,
  ) {}

  begin(fields: Partial<Attempt>): Attempt {
    const { attempts, settings, tiers } = this.run;
    const { name, model, address, identity } = this.tier;
    const attempt: Attempt = {
      number: attempts.length + 1,
      tier: name,
      status: "success",
      kind: undefined,
      httpStatus: undefined,
      startedAt: settings.clock.wallTime(),
      durationMs: 0,
      delayMs: 0,
      reason: "ok",
      ...fields,
    };
    if (identity.name !== tiers[0]!.identity.name) attempt.target = loggedTarget(identity);
    if (model) attempt.model = model;
    else if (isModelId(address?.model)) attempt.requestModel = address.model;
    attempts.push(attempt);
    return attempt;
  }

  fail(attempt: Attempt, failure: RunFailure): void {
    this.#unwritten = { attempt, failure };
    this.isLeft = false;
  }

  retry(reason: "retry" | "adapt", { delayMs, delaySource }: Retry): void {
    this.#write({ reason, delayMs, ...(delaySource && { delaySource }) });
    this.isLeft = false;
  }

  /** The reason goes on the attempt that led to it. If there is none, the tier counts as skipped. */
  leave(reason: StopReason, field?: string): void {
    if (this.#unwritten) this.#write({ reason });
    else if (!this.isLeft)
      this.run.skipped.add((this.#skip = { tier: this.tier.name, reason, ...(field && { field }) }));
    this.isLeft = true;
  }

  /** A tier that the run comes back to has not been skipped after all. */
  resume(): void {
    if (this.#skip && this.run.skipped.delete(this.#skip)) this.isLeft = false;
  }

  #write(fields: Partial<Attempt>): void {
    const { attempt, failure } = this.#unwritten ?? {};
    if (attempt) this.run.logAttempt(Object.assign(attempt, fields), failure);
    this.#unwritten = undefined;
  }
}
