import plugin from "../index.js";
import { PACKAGE } from "../settings.js";
import type { Severity } from "./requests.js";

export interface RuleSummary {
  name: string;
  description: string;
  /** In the recommended config, which `lint` starts from. */
  severity: Severity;
}

export function listRules(): RuleSummary[] {
  return Object.entries(plugin.rules).map(([name, { meta }]) => ({
    name,
    description: meta!.docs!.description!,
    severity: plugin.configs.recommended.rules![`${PACKAGE}/${name}`] as Severity,
  }));
}
