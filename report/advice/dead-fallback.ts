import { Counts, entryOf } from "../figures/counts.js";
import type { Run } from "../runs/run.js";
import { kindsInWords, plural } from "../runs/words.js";
import { type Advice, type Advisor, MAX_TIERS, MIN_CASES } from "./advice.js";

/** If the first tier failed in the same one of these ways, the request is at fault and not the fallback. */
const REQUEST_FAULTS = ["bad_request", "content_policy", "token_limit", "format", "incomplete_output"];

const REMEDIES: Record<string, string> = {
  auth: "Mend its key",
  quota: "Raise its quota",
  not_found: "Correct its model's id",
  bad_request: "Send it a request that it accepts",
};

interface Tier {
  /** Runs that began with it, having passed over none. The log does not say which tier is the first. */
  led: number;
  hasAnswered: boolean;
  /** Runs that it failed, by the kind of its last failure. */
  failures: Counts;
  failed: number;
  /** Runs that passed it over, because its key or its quota had just failed. */
  denied: number;
}

/** A fallback that runs have turned to, and that has never given an answer. */
export class DeadFallback implements Advisor {
  readonly #tiers = new Map<string, Tier>();

  see({ attempts, end }: Run): void {
    const [first] = attempts;
    const leader = first && !end!.skipped ? this.#tier(first.tier) : undefined;
    if (leader) leader.led++;
    for (const attempt of attempts) {
      const tier = this.#tier(attempt.tier);
      if (!tier) continue;
      const { status, simulated, kind = "unknown" } = attempt;
      if (status === "success") tier.hasAnswered = true;
      if (status !== "failed" || simulated || tier === leader || tier.hasAnswered) continue;
      const isLast = attempts.findLast((other) => other.tier === attempt.tier) === attempt;
      if (!isLast || (kind === first!.kind && REQUEST_FAULTS.includes(kind))) continue;
      tier.failed++;
      tier.failures.add(kind);
    }
    for (const skip of end!.skipped ?? []) {
      const tier = skip.reason === "denied" ? this.#tier(skip.tier) : undefined;
      if (tier) tier.denied++;
    }
  }

  advise(): Omit<Advice, "calls">[] {
    const isKnown = [...this.#tiers.values()].some(({ led }) => led);
    return [...this.#tiers]
      .filter(([, { led, hasAnswered }]) => isKnown && !led && !hasAnswered)
      .filter(([, { failed, denied }]) => failed > 0 && failed + denied >= MIN_CASES)
      .map(([name, { failed, denied, failures }]) => {
        const kinds = failures.toObject();
        const [commonest] = Object.keys(kinds);
        const passedOver = denied ? `, and was passed over for that in ${plural(denied, "more run")}` : "";
        return {
          kind: "dead-fallback",
          evidence: `The fallback "${name}" has never answered. It failed in ${plural(failed, "run")} (${kindsInWords(kinds)})${passedOver}.`,
          remedy: Object.hasOwn(REMEDIES, commonest!)
            ? `${REMEDIES[commonest!]}, or replace it in \`models\` or \`fallbacks\`.`
            : "It fails when it is needed. Put a model of another provider into `fallbacks`.",
          option: "fallbacks",
        };
      });
  }

  #tier(name: string): Tier | undefined {
    return entryOf(this.#tiers, name, MAX_TIERS, () => ({
      led: 0,
      hasAnswered: false,
      failures: new Counts(),
      failed: 0,
      denied: 0,
    }));
  }
}
