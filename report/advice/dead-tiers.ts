import { Counts, entryOf } from "../figures/counts.js";
import type { Run } from "../runs/run.js";
import { kindsInWords, plural } from "../runs/words.js";
import { type Advisor, type CallAdvice, MIN_CASES } from "./advice.js";

const MAX_TIERS = 20;
/** If another tier failed in the same one of these ways, the request is at fault. */
const REQUEST_FAULTS = ["bad_request", "content_policy", "token_limit", "format", "incomplete_output"];
/** The kinds that come from how a tier is set up. */
const REMEDIES = new Map([
  ["auth", "Mend its key"],
  ["quota", "Raise its quota"],
  ["not_found", "Correct its model's id"],
]);

class Tier {
  /** Runs that began with it. A run begins with a fallback while the first tier is down. */
  led = 0;
  /** The status of a run that it has answered, which says whether it is the first tier. */
  answeredAs: string | undefined;
  /** Runs that it failed, by the kind of its last failure. */
  readonly failures = new Counts();
  failed = 0;
  /** Runs that passed it over, because its key or its quota had just failed. */
  denied = 0;

  constructor(readonly name: string) {}
}

/** It follows the tier's name in a sentence. */
function recordOf({ failed, denied, failures }: Tier): string {
  const passedOver = denied ? `, and was passed over for that in ${plural(denied, "more run")}` : "";
  return `has never answered. It failed in ${plural(failed, "run")} (${kindsInWords(failures.toObject())})${passedOver}.`;
}

function remedyFor({ failures }: Tier): string | undefined {
  const [commonest] = Object.keys(failures.toObject());
  return REMEDIES.get(commonest!);
}

function adviceOnFirstModel(tier: Tier): CallAdvice[] {
  const remedy = remedyFor(tier);
  // An outage that lasts as long as the log is nothing for its user to mend.
  if (!remedy) return [];
  const subject = tier.name === "primary" ? "The first model" : `The first model, "${tier.name}",`;
  return [
    {
      kind: "dead-model",
      evidence: `${subject} ${recordOf(tier)}`,
      remedy: `${remedy}, or replace it.`,
      option: "models",
      isManual: true,
    },
  ];
}

function adviceOnFallback(tier: Tier): CallAdvice {
  const remedy = remedyFor(tier);
  const action = remedy
    ? `${remedy}, or replace it`
    : "Try it by itself. If it only fails when the first model does, put another provider's in its place";
  return {
    kind: "dead-fallback",
    evidence: `The fallback "${tier.name}" ${recordOf(tier)}`,
    remedy: `${action} in \`models\`, \`fallbacks\` or the middleware's \`fallbackModels\`.`,
    option: "fallbacks",
    isManual: true,
  };
}

/** Tiers that runs have turned to, and that have never given an answer. */
export class DeadTiers implements Advisor {
  readonly #tiers = new Map<string, Tier>();

  see({ attempts, end }: Run): void {
    for (const attempt of attempts) {
      const tier = this.#tier(attempt.tier);
      if (!tier) continue;
      const { status, simulated, kind = "unknown" } = attempt;
      if (attempt === attempts[0]) tier.led++;
      if (status === "success" && tier.answeredAs !== "success") tier.answeredAs = end!.status;
      if (status !== "failed" || simulated || tier.answeredAs) continue;
      if (attempts.findLast((other) => other.tier === tier.name) !== attempt) continue;
      if (
        REQUEST_FAULTS.includes(kind) &&
        attempts.some((other) => other.kind === kind && other.tier !== tier.name)
      )
        continue;
      tier.failed++;
      tier.failures.add(kind);
    }
    for (const skip of end!.skipped ?? []) {
      const tier = skip.reason === "denied" ? this.#tier(skip.tier) : undefined;
      if (tier) tier.denied++;
    }
  }

  advise(): CallAdvice[] {
    const tiers = [...this.#tiers.values()];
    // The log does not say which tier is the first, unless that has answered.
    const first =
      tiers.find(({ name, answeredAs }) => answeredAs === "success" || name === "primary") ??
      tiers.filter(({ answeredAs }) => answeredAs !== "fallback").sort((a, b) => b.led - a.led)[0];
    return tiers
      .filter(({ answeredAs, failed, denied }) => !answeredAs && failed > 0 && failed + denied >= MIN_CASES)
      .flatMap((tier) => (tier === first ? adviceOnFirstModel(tier) : adviceOnFallback(tier)));
  }

  #tier(name: string): Tier | undefined {
    return entryOf(this.#tiers, name, MAX_TIERS, () => new Tier(name));
  }
}
