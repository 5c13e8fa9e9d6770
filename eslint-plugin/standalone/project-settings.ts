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

const RULES = listRules().map(({ name }) => name);
const aSeverity = oneOf(["error", "warn", "off"]);
const check = fields({
  rules: fields(Object.fromEntries(RULES.map((name) => [name, aSeverity]))),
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

/** In the order of ESLint's numbers. */
const SEVERITIES: Severity[] = ["off", "warn", "error"];

/** A request's severities, which may be spelled as in ESLint: with the plugin's prefix, or as 2 or `["warn"]`. */
export function severitiesOf({ severities = {} }: LintRequest): Record<string, Severity> {
  const entries = Object.entries(severities).map(([name, given]) => {
    const setting = `llmRecourse.rules.${name}`;
    const rule = RULES.find((known) => name === known || name === `${PACKAGE}/${known}`);
    if (!rule) throw new TypeError(`${PACKAGE}: ${setting} is not a rule. Use one of ${RULES.join(", ")}`);
    const spelt = String([given].flat()[0]);
    const severity = SEVERITIES.find((word, number) => spelt === word || spelt === String(number));
    aSeverity(severity ?? given, setting);
    return [rule, severity];
  });
  return Object.fromEntries(entries);
}

/** Checks what the editor's settings have put into a request. */
export function checkEditorSettings(request: LintRequest): void {
  try {
    severitiesOf(request);
    fields(SETTING_CHECKS)(request.settings ?? {}, "llmRecourse");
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
