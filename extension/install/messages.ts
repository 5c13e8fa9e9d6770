// What the user is told before and after an install.
import fs from "node:fs";
import path from "node:path";
import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { installCommand, type InstallResult } from "./add-runtime.js";
import type { Presence } from "./presence.js";
import type { Target } from "./target.js";
import { VENDOR_FOLDER } from "./vendor.js";

export interface Message {
  severity: "information" | "warning" | "error";
  text: string;
}

function whatIsMissing({ root, isDevOnly }: Target): string {
  if (isDevOnly) return "has it only as a dev dependency";
  return fs.existsSync(path.join(root, "package.json"))
    ? "does not depend on it yet"
    : "has no package.json yet";
}

export function offerText(targets: Target[]): string {
  const [first, second] = targets;
  const labels = new Intl.ListFormat("en-GB").format(targets.map(({ label }) => label));
  const lack = second ? "do not depend on it yet" : whatIsMissing(first!);
  return `This code needs ${PACKAGE} at run time, and ${labels} ${lack}.`;
}

export function outsideMessage({ label }: Target): Message {
  return {
    severity: "warning",
    text: `This code's package, ${label}, is outside the workspace. Open that folder to add ${PACKAGE} to it.`,
  };
}

/** For a package that listed the runtime before it was asked to. */
export function listedMessage(target: Target, { isInstalled }: Presence): Message {
  if (isInstalled) return { severity: "information", text: `${target.label} already depends on ${PACKAGE}.` };
  const { line, cwd } = installCommand(target);
  return {
    severity: "warning",
    text: `${target.label} depends on ${PACKAGE}, but it is not installed. Run "${line}" in ${cwd}.`,
  };
}

export function resultMessage({ label }: Target, result: InstallResult): Message {
  const { isListed, isInstalled, command, exitCode } = result;
  const ending = exitCode === undefined ? "did not finish" : `ended with code ${exitCode}`;
  const details = `"${command.line}" ${ending} in ${command.cwd}. The terminal has its output.`;
  if (!isListed) return { severity: "error", text: `${PACKAGE} was not added to ${label}. ${details}` };
  if (!isInstalled)
    return { severity: "error", text: `${label} now lists ${PACKAGE}, but it is not installed. ${details}` };
  // The copy that Node found may be an earlier one, or that of another package in the workspace.
  if (exitCode !== 0)
    return {
      severity: "warning",
      text: `${label} now lists ${PACKAGE} and can import it, but the lock file may be out of date. ${details}`,
    };
  return {
    severity: "information",
    text: `Added ${PACKAGE} to ${label}. Commit its ${VENDOR_FOLDER} folder with package.json and the lock file, so that teammates and CI can install it.`,
  };
}
