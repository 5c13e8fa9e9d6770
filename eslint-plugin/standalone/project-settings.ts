import fs from "node:fs";
import path from "node:path";
import { fields, oneOf } from "../../runtime/check.js";
import { isSourceFile } from "../analysis/files/file-types.js";
import { locate } from "../analysis/files/locate.js";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { PACKAGE, type PluginSettings, SETTING_CHECKS } from "../settings.js";
import type { LintRequest, Severity } from "./requests.js";
import { listRules } from "./rule-list.js";

/** The `llm-recourse` key of a package.json. */
interface ProjectSettings extends Partial<PluginSettings> {
  rules?: Record<string, Severity>;
}

/** Settings that cannot be used. */
export class SettingsError extends Error {}

const aSeverity = oneOf(["error", "warn", "off"]);
const check = fields({
  rules: fields(Object.fromEntries(listRules().map(({ name }) => [name, aSeverity]))),
  ...SETTING_CHECKS,
});

/** With its ending, which Node needs in an import. */
function policyFileOf(from: string, manifestFile: string): string | undefined {
  const spelt = path.resolve(path.dirname(manifestFile), from);
  return isSourceFile(spelt) && fs.existsSync(spelt) ? spelt : locate(from, manifestFile);
}

function settingsIn(folder: string): ProjectSettings | undefined {
  const file = path.join(folder, "package.json");
  const manifest = manifestIn(folder);
  if (!manifest && fs.existsSync(file) && fs.readFileSync(file, "utf8").includes(`"${PACKAGE}"`))
    throw new SettingsError(`${file} is not valid JSON, so its settings cannot be read.`);
  const settings: ProjectSettings | undefined = manifest?.[PACKAGE];
  if (settings === undefined) return undefined;
  try {
    check(settings, `"${PACKAGE}"`);
  } catch (error) {
    throw new SettingsError(`${(error as Error).message.replace(PACKAGE, () => file)}.`, { cause: error });
  }
  const { policy } = settings;
  if (!policy?.from.startsWith(".")) return settings;
  const from = policyFileOf(policy.from, file);
  if (!from)
    throw new SettingsError(
      `${file}: "${PACKAGE}".policy.from is "${policy.from}", and there is no such file.`,
    );
  return { ...settings, policy: { ...policy, from } };
}

/** ESLint's own spellings are let through, such as 2 or `["warn"]`. */
const ESLINT_SEVERITY = /^(error|warn|off|[012])$/;

/** Checks what the editor's settings have put into a request. */
export function checkEditorSettings({ severities = {}, settings = {} }: LintRequest): void {
  try {
    for (const [rule, severity] of Object.entries(severities))
      if (!ESLINT_SEVERITY.test(String([severity].flat()[0])))
        aSeverity(severity, `llmRecourse.rules.${rule}`);
    fields(SETTING_CHECKS)(settings, "llmRecourse");
  } catch (error) {
    const cause = (error as Error).message.replace(`${PACKAGE}: `, "The setting ");
    throw new SettingsError(`${cause}.`, { cause: error });
  }
}

/** `request`, less a `policy` setting whose file is gone, so that no edit imports what is not there. */
export function withoutMissingPolicy<Request extends LintRequest>(request: Request): Request {
  const { policy, ...settings } = request.settings ?? {};
  const isFile = policy && (policy.from.startsWith(".") || path.isAbsolute(policy.from));
  if (!isFile) return request;
  const from = `./${path.relative(request.cwd, path.resolve(request.cwd, policy.from))}`;
  return policyFileOf(from, path.join(request.cwd, "package.json")) ? request : { ...request, settings };
}

/** `request`, with the settings of the nearest package.json that has any. The request's own go first. */
export function withProjectSettings<Request extends LintRequest>(request: Request): Request {
  for (const folder of foldersAbove(request.file)) {
    const found = settingsIn(folder);
    if (!found) continue;
    const { rules, ...settings } = found;
    return {
      ...request,
      severities: { ...rules, ...request.severities },
      settings: { ...settings, ...request.settings },
    };
  }
  return request;
}
