import { langchain } from "../../sdks/langchain.js";
import { type CallLike, receiverOf } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { lookUp } from "../../analysis/files/source-file.js";
import { resolve } from "../../analysis/values/resolve.js";
import type { Analysis } from "../../analysis/index.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { hasRelease } from "../manifests.js";
import { abilitiesOf } from "./clients.js";

function setting({ sdk }: LlmCall, path: string): Settings {
  return [[path, sdk.retries!.counts === "retries" ? "0" : "1"]];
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
      hasRelease(analysis, abilities.package, abilities.perCallRetriesSince),
    );
  };
  return isModel && /^(invoke|stream)$/.test(method) && origins.length > 0 && origins.every(obeys);
}

/** What turns the SDK's own retries off in a call's options. Absent where only the client can be told. */
export function offPerCall(analysis: Analysis, call: LlmCall): Settings | undefined {
  const { sdk } = call;
  if (sdkRetriesOf(analysis.project, call).attempts === 1 || !sdk.retries) return [];
  if (!sdk.attempts) throw new Unsafe("how this SDK's own retries are turned off has not been checked");
  return sdk.retries.call && (sdk !== langchain || obeysPerCall(analysis, call))
    ? setting(call, sdk.retries.call)
    : undefined;
}

export function offPerClient(call: LlmCall): Settings {
  return call.sdk.retries?.client ? setting(call, call.sdk.retries.client) : [];
}

export function turnOffOnClient(draft: Draft, call: LlmCall, origins: readonly CallLike[]): void {
  for (const origin of origins) draft.edits.push(...setOptions(draft, origin, 0, offPerClient(call)));
}
