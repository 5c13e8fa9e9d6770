import path from "node:path";
import { type Fallback, PROVIDER_KEYS, providerPackage } from "../fixes/fallback/providers.js";
import type { Protection } from "./requests.js";
import { planInstall } from "./runtime-install.js";

export function reachInWords({ reached, unreached }: Protection, { provider, model }: Fallback): string {
  const all = reached.length + unreached.length;
  return reached.length
    ? `${model} is the fallback for ${reached.length.toLocaleString("en")} of ${all.toLocaleString("en")} ${all > 1 ? "calls" : "call"}. When one fails, its prompt goes to ${provider}.`
    : `${model} can reach no call, so the app will not outlive an outage.`;
}

/** What to install and to set before a fallback can answer. `shown` gives a path as the user is to read it. */
export function fallbackSteps(
  { changes, reached }: Protection,
  fallback: Fallback,
  shown: (file: string) => string,
): string[] {
  const installs = changes.flatMap(({ file, cwd, text }) => {
    const { name, install } = providerPackage(file, fallback);
    if (!install.length || !text.includes(name)) return [];
    const { root, manager } = planInstall(file, cwd);
    return `In the folder of ${shown(path.join(root, "package.json"))}, run: ${manager.add} ${install.join(" ")}`;
  });
  const probes = reached
    .filter(({ problem }) => problem.bystander === "probe")
    .map(
      ({ file, problem }) =>
        `Give the probe at ${shown(file)}:${problem.start.line + 1} a client with no fallback, or it will pass in an outage.`,
    );
  return reached.length
    ? [...new Set(installs), `Set ${PROVIDER_KEYS[fallback.provider]} wherever the app runs.`, ...probes]
    : [];
}
