import { type Fact, FAILURE, known, type Scenario, taintOfAll, unknownFrom } from "./facts.js";
import { isInstance, matches, mentions, operate, truthOf } from "./failure-model.js";
import type { Machine } from "./machine.js";
import { canCapture } from "./patterns.js";

/** What `match` gives when it finds something: a list of parts of the failure's wording. */
const FOUND: Fact = { is: "record", fields: new Map(), taint: FAILURE };

function search({ scenario, budget }: Machine, sought: unknown): Fact {
  return sought instanceof RegExp ? matches(sought, scenario, budget) : mentions(String(sought), scenario);
}

function match(machine: Machine, sought: unknown): Fact {
  const verdict = search(machine, sought);
  if (verdict.is !== "known") return verdict;
  if (verdict.value) return FOUND;
  // The author of `/HTTP (\d+)/` knows how the message gives its status, and our sample of it does not.
  const { status } = machine.scenario;
  const mayTakeStatus =
    status && sought instanceof RegExp && canCapture(sought, String(status), machine.budget);
  return mayTakeStatus ? unknownFrom(FAILURE) : known(null);
}

/** Whether any of the facts is true. */
export function anyOf(facts: Fact[], scenario: Scenario): Fact {
  const truths = facts.map((fact) => truthOf(fact, false));
  if (truths.includes(true)) return known(true);
  return truths.includes(undefined) ? unknownFrom(taintOfAll(facts, scenario)) : known(false);
}

/** The result of a built-in method or function, where it matters for guards. Any other is never run. */
export function builtIn(
  machine: Machine,
  name: string,
  receiver: Fact | undefined,
  [first]: Fact[],
): Fact | undefined {
  const { scenario } = machine;
  const isText = (fact: Fact | undefined): boolean =>
    fact?.is === "wording" || (fact?.is === "error" && !fact.own);
  if (receiver?.is === "list" && first && /^(includes|has)$/.test(name)) {
    return anyOf(
      receiver.items.map((item) => operate("===", item, first, scenario)),
      scenario,
    );
  }
  if (/^(toLowerCase|toUpperCase|toString|trim)$/.test(name)) {
    if (isText(receiver)) return { is: "wording" };
    if (receiver?.is === "known" && typeof receiver.value === "string")
      return known(receiver.value[name as "trim"]());
  }
  if (/^(includes|startsWith|match)$/.test(name) && first?.is === "known") {
    if (isText(receiver))
      return name === "match" ? match(machine, first.value) : search(machine, first.value);
    if (receiver?.is === "known" && name === "includes")
      return known(String(receiver.value).includes(String(first.value)));
  }
  if (name === "test" && receiver?.is === "known" && isText(first)) return search(machine, receiver.value);
  if (/^(String|stringify)$/.test(name) && isText(first)) return { is: "wording" };
  if (/^(Number|parseInt|Boolean)$/.test(name) && first?.is !== "unknown") return first;
  if (name === "Set" && first?.is === "list") return first;
  return name === "isAxiosError" && first ? isInstance(first, "AxiosError", scenario) : undefined;
}
