import { type CallLike, dottedName } from "../../analysis/ast.js";
import { abilitiesOf, settingsIndexOf, settingsOf } from "../../analysis/calls/abilities.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { hasRelease } from "../../analysis/files/manifests.js";
import { lookUp } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { isProtected } from "../../analysis/protection/is-protected.js";
import { isGuess, isSet, optionOf } from "../../analysis/values/options.js";
import { setOptions } from "../call-options.js";
import { Draft } from "../draft.js";
import { type Offer, replace, Unsafe } from "../edit.js";
import { adapterArguments } from "../policy-name.js";
import { nameForCall, nameForClient } from "../run-names/index.js";
import { checkCallers } from "./callers.js";
import type { Client } from "./clients.js";
import { checkJob } from "./hazards.js";
import { checkReplacedRetries, offPerClient, patienceOf } from "./retry-switch.js";

// `protectedFetch` retries below the SDK, where the request is already bytes and no tool runs.

/** Grades the edit by what the SDK does for each of its own attempts, and would now do once. */
function checkPerAttempt(draft: Draft, origins: CallLike[], calls: LlmCall[]): void {
  const { project } = draft.analysis;
  const onClient = (path: string): boolean =>
    origins.some((origin) => isSet(project, settingsOf(project, origin), path));
  // An SDK whose retries stay on tries again after its timeout.
  const sentOnce = calls.filter(
    (call) => !call.sdk.yieldsToFetch || sdkRetriesOf(project, call).state === "off",
  );
  const hasTimeout = sentOnce.some(({ sdk: { options }, node }) => {
    const path = options?.timeout ?? "timeout";
    return (
      onClient(path.replace(/^config\./, "")) || isSet(project, node.arguments[options?.argument ?? 1], path)
    );
  });
  const defaultTimeout = sentOnce[0]?.sdk.defaultTimeout;
  if (hasTimeout) draft.check("its timeout is long enough for all attempts together");
  else if (defaultTimeout)
    draft.check(`its timeout of ${defaultTimeout} is long enough for all attempts together`);
  if (calls.some(({ retriesBadOutput }) => retriesBadOutput))
    draft.check("an answer that fails its schema need not be asked for again");
}

/** Protects every request of a client, for an SDK that takes a `fetch`. */
export function protectClient(analysis: Analysis, client: Client): Offer | undefined {
  const { origins, calls, isShared } = client;
  const { project } = analysis;
  const draft = new Draft(analysis, origins[0]!);
  const patience = patienceOf(analysis, calls[0]!);
  const { attempts, yieldsToFetch } = calls[0]!.sdk;
  const off = attempts === 1 || yieldsToFetch ? [] : offPerClient(calls[0]!);
  for (const origin of origins) {
    const abilities = abilitiesOf(project, origin);
    if (!abilities?.fetch) return undefined;
    const { option, since } = abilities.fetch;
    if (hasRelease(project, abilities.package, since) === false)
      throw new Unsafe(`\`protectedFetch\` needs release ${since} or later of ${abilities.package}`);
    const own = optionOf(project, settingsOf(project, origin), option);
    if (own.length)
      throw new Unsafe(`its client ${isGuess(own, "fetch") ? "may have" : "has"} a \`fetch\` of its own`);
    const given = adapterArguments(draft, origin, [...nameForClient(draft, client), ...patience]);
    const fetch = `${draft.use("protectedFetch", origin)}(${given})`;
    draft.edits.push(
      ...setOptions(draft, origin, settingsIndexOf(project, origin), [[option, fetch], ...off]),
    );
  }
  if (calls.some((call) => isProtected(project, call)))
    throw new Unsafe("other calls of its client are protected already, and would be retried twice over");
  if (isShared) draft.check("no other user of the client retries its calls");
  checkReplacedRetries(draft, calls[0]!);
  checkPerAttempt(draft, origins, calls);
  for (const call of calls) {
    checkJob(draft, call);
    checkCallers(draft, call);
  }
  return draft.offer("Protect every call of this client with protectedFetch");
}

/** Sends one call of the global `fetch` through a policy. Its arguments stay as they are. */
export function protectRequest(analysis: Analysis, call: LlmCall): Offer | undefined {
  const { callee } = call.node;
  const name = dottedName(callee);
  const isGlobal =
    name.replace(/^(globalThis|window|self)\./, "") === call.sdk.http?.globalName &&
    !lookUp(callee, name.split(".")[0]!);
  if (!isGlobal) return undefined;
  const draft = new Draft(analysis, call.node);
  checkCallers(draft, call);
  checkReplacedRetries(draft, call);
  const adapter = draft.use("protectedFetch", callee);
  draft.edits.push(
    replace(callee, `${adapter}(${adapterArguments(draft, callee, nameForCall(draft, call))})`),
  );
  return draft.offer("Send the request with protectedFetch");
}
