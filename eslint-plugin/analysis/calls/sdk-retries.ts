import type { RetrySwitch } from "../../sdks/sdk.js";
import { descendants, type Node } from "../ast.js";
import type { Project } from "../project.js";
import { isGuess, optionOf, soleConstant, writesOut } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { externalsIn } from "../values/value.js";
import { settingsOf } from "./abilities.js";
import { optionsOf } from "./http.js";
import type { LlmCall, SdkRetries } from "./llm-call.js";

/** The code for the value that turns an SDK's retries off. */
export function offValueOf({ offWord, counts }: RetrySwitch): string {
  if (offWord) return JSON.stringify(offWord);
  return counts === "retries" ? "0" : "1";
}

function settingIn(
  project: Project,
  { sdk }: LlmCall,
  options: Node | undefined,
  path: string | undefined,
): SdkRetries | undefined {
  const values = path ? optionOf(project, options, path) : [];
  const count = soleConstant(values);
  if (count === false || (count && count === sdk.retries!.offWord)) return { state: "off", attempts: 1 };
  if (typeof count === "number") {
    const { counts, mostAttempts = Infinity } = sdk.retries!;
    const attempts = Math.min(counts === "retries" ? count + 1 : count, mostAttempts);
    return attempts > 1 ? { state: "chosen", attempts } : { state: "off", attempts: 1 };
  }
  if (values.length)
    return {
      state: isGuess(values, path!) && !writesOut(resolve(project, options), path!) ? "unknown" : "chosen",
    };
  for (const strategy of sdk.retries?.strategies ?? []) {
    const given = optionOf(project, options, strategy);
    if (!given.length || isGuess(given, strategy) || soleConstant(given) === 0) continue;
    const isOff = soleConstant(optionOf(project, options, `${strategy}.strategy`)) === "none";
    return isOff ? { state: "off", attempts: 1 } : { state: "chosen" };
  }
  return undefined;
}

/** The setting that the client was made with. `withOptions` comes later on its path, and wins. */
function clientRetries(project: Project, call: LlmCall): SdkRetries | undefined {
  const read = (origin: LlmCall["origins"][number]): SdkRetries | undefined =>
    settingIn(project, call, settingsOf(project, origin), call.sdk.retries?.client);
  const derived = call.origins
    .filter((origin) => origin.type === "CallExpression")
    .map(read)
    .findLast(Boolean);
  if (derived) return derived;
  const settings = call.origins.filter((origin) => origin.type === "NewExpression").map(read);
  // The client may be any of several. Unless they agree, no count can be claimed.
  const first = settings.find(Boolean);
  const agree = settings.every(
    (setting) => setting?.state === first?.state && setting?.attempts === first?.attempts,
  );
  return agree
    ? first
    : { state: settings.some((setting) => setting && setting.state !== "off") ? "unknown" : "off" };
}

export function sdkRetriesOf(project: Project, call: LlmCall): SdkRetries {
  const { retries, attempts } = call.sdk;
  const settings = retries
    ? [settingIn(project, call, optionsOf(call), retries.call), clientRetries(project, call)]
    : [];
  // An SDK that does not retry by default is rarely told to by options that we cannot see.
  return (
    settings.find((setting) => setting && (setting.state !== "unknown" || attempts !== 1)) ?? {
      state: "default",
      attempts,
    }
  );
}

/** For a client that cannot be traced: whether the project makes one of its kind with retries of its choice. */
export function mayBeChosenElsewhere(project: Project, call: LlmCall): boolean {
  const { modules, client, retries } = call.sdk;
  if (call.origins.length || call.sdk.hasNoClient || call.sdk.assembly || !retries?.client) return false;
  const mayChoose = new RegExp(`\\b${retries.client.split(".").at(-1)}\\b(?!: 0)`);
  const choosesRetries = (node: Node): boolean =>
    node.type === "NewExpression" &&
    externalsIn(resolve(project, node)).some(
      ({ module, path }) => modules.test(module) && client.test(path),
    ) &&
    settingIn(project, call, settingsOf(project, node), retries.client)?.state === "chosen";
  return project.once(mayBeChosenElsewhere, client, false, false, () =>
    project
      .filesWhere((text) => mayChoose.test(text) && text.includes("new "))
      .some(({ ast }) => descendants(ast).some(choosesRetries)),
  );
}
