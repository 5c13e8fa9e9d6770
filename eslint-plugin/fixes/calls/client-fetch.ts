import { isGuess, optionOf } from "../../analysis/calls/options.js";
import { isProtected } from "../../analysis/calls/protection.js";
import type { Analysis } from "../../analysis/index.js";
import { setOptions } from "../call-options.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";
import { hasRelease } from "../manifests.js";
import { policyName } from "../policy-name.js";
import { abilitiesOf, type Client } from "./clients.js";
import { offPerClient } from "./retry-switch.js";

/** Protects every request of a client, for an SDK that takes a `fetch`. */
export function protectClient(analysis: Analysis, { origins, calls }: Client): Offer | undefined {
  const { project } = analysis;
  const draft = new Draft(analysis);
  for (const origin of origins) {
    const abilities = abilitiesOf(project, origin);
    if (!abilities) return undefined;
    const { option, since } = abilities.fetch;
    if (hasRelease(analysis, abilities.package, since) === false)
      throw new Unsafe(`\`protectedFetch\` needs release ${since} or later of ${abilities.package}`);
    const own = optionOf(project, origin.arguments[0], option);
    if (own.length)
      throw new Unsafe(`its client ${isGuess(own, "fetch") ? "may have" : "has"} a \`fetch\` of its own`);
    const fetch = `${draft.use("protectedFetch", origin)}(${policyName(draft, origin)})`;
    draft.edits.push(...setOptions(draft, origin, 0, [[option, fetch], ...offPerClient(calls[0]!)]));
  }
  if (calls.some((call) => isProtected(project, call)))
    throw new Unsafe("other calls of its client are protected already, and would be retried twice over");
  return draft.offer("Protect every call of this client with protectedFetch");
}
