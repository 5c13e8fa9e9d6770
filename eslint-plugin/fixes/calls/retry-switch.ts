import { type CallLike, receiverOf } from "../../analysis/ast.js";
import { abilitiesOf, settingsIndexOf } from "../../analysis/calls/abilities.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { offValueOf, sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { lookUp } from "../../analysis/files/source-file.js";
import { resolve } from "../../analysis/values/resolve.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { hasRelease } from "../../analysis/files/manifests.js";

function setting({ sdk }: Pick<LlmCall, "sdk">, path: string): Settings {
  return [[path, offValueOf(sdk.retries!)]];
}

/** Most LangChain models, and older releases of all, ignore `maxRetries` in a call's options. */
function obeysPerCall(analysis: Analysis, { node, origins, method }: LlmCall): boolean {
  const { project } = analysis;
  // The options of a chain, or of anything typed as a `Runnable`, have no such field.
  const isModel =
    !lookUp(node, "Runnable") &&
    resolve(project, receiverOf(node)).every(
      (value) => value.kind === "external" && /^\w+\(\)$/.test(value.path),
    );
  const obeys = (origin: CallLike): boolean => {
    const abilities = abilitiesOf(project, origin);
    return Boolean(
      abilities?.perCallRetriesSince &&
      hasRelease(analysis.project, abilities.package, abilities.perCallRetriesSince),
    );
  };
  return isModel && /^(invoke|stream)$/.test(method) && origins.length > 0 && origins.every(obeys);
}

/** What turns the SDK's own retries off in a call's options. Absent where only the client can be told. */
export function offPerCall(analysis: Analysis, call: LlmCall): Settings | undefined {
  const { sdk } = call;
  if (sdkRetriesOf(analysis.project, call).attempts === 1 || !sdk.retries) return [];
  if (!sdk.attempts) throw new Unsafe("how this SDK's own retries are turned off has not been checked");
  return sdk.retries.call && (!sdk.isRunnable || obeysPerCall(analysis, call))
    ? setting(call, sdk.retries.call)
    : undefined;
}

/** The options that give a run at least the attempts and the patience of the SDK's retries that it replaces. */
export function patienceOf(project: Project, call: LlmCall): Settings {
  const { maxAttempts, baseMs, maxMs } = call.sdk.patience ?? {};
  if (sdkRetriesOf(project, call).state === "off") return [];
  const attempts = call.retriesBadOutput
    ? { "maxAttempts.unlessPermanent": maxAttempts, "maxAttempts.token_limit": 1 }
    : { maxAttempts };
  return Object.entries({ ...attempts, "backoff.baseMs": baseMs, "backoff.maxMs": maxMs }).flatMap(
    ([path, value]) => (value ? [[path, String(value)] as const] : []),
  );
}

/**
 * What may be lost when a policy takes over from the SDK's retries. Only the call's own file is searched for
 * the SDK's class of error, so a use of it in another file is not noticed.
 */
export function replacedRetryChecks({ node, sdk: { unverified, exhaustedError } }: LlmCall): string[] {
  const lost = `nothing needs \`${exhaustedError}\`, since the last attempt's own error is thrown instead`;
  return [
    ...(unverified ? [unverified] : []),
    ...(exhaustedError && lookUp(node, exhaustedError) ? [lost] : []),
  ];
}

export function offPerClient(call: Pick<LlmCall, "sdk">): Settings {
  return call.sdk.retries?.client ? setting(call, call.sdk.retries.client) : [];
}

export function turnOffOnClient(draft: Draft, call: LlmCall, origins: readonly CallLike[]): void {
  const { project } = draft.analysis;
  for (const origin of origins)
    draft.edits.push(...setOptions(draft, origin, settingsIndexOf(project, origin), offPerClient(call)));
}
