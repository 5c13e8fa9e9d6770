import path from "node:path";
import {
  importsRuntime,
  type InstallPlan,
  manifestIn,
  PACKAGE,
  planInstall,
} from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { skippedInWords } from "../check/text.js";
import { shortPath } from "../paths.js";
import type { Skipped } from "../project/scan.js";
import { colours, printable } from "../terminal.js";
import type { Change, Left, Plan } from "./plan.js";

/** The package is on no registry, so its bare name must never be suggested. */
const ANY_SOURCE = `<the tarball or git URL of ${PACKAGE}>`;
/** What every shell takes as it is. */
const PLAIN_WORD = /^[\w@:./+#~-]+$/;

function section(title: string, lines: string[]): string[] {
  return lines.length
    ? [[colours.bold(title), ...lines.map((line) => `  ${printable(line)}`)].join("\n")]
    : [];
}

function changeLines({ file, before, applied, formatError }: Change): string[] {
  const edits = [...new Set(applied)].map((title) => {
    const count = applied.filter((other) => other === title).length;
    return count > 1 ? `${title} (${count} times)` : title;
  });
  if (before === undefined) edits.push("Create the policy that the package's calls share");
  if (formatError) edits.push(`Prettier could not format it: ${formatError}`);
  return [shortPath(file), ...edits.map((line) => `  ${line}`)];
}

function leftLines({ file, problem: { start, rule }, reason }: Left): string[] {
  return [
    `${shortPath(file)}:${start.line + 1}:${start.character + 1}  ${rule}`,
    `  ${reason[0]!.toUpperCase()}${reason.slice(1)}.`,
  ];
}

function installLines({ root, isDevOnly, manager }: InstallPlan): string[] {
  const manifest = shortPath(path.join(root, "package.json"));
  if (!isDevOnly)
    return [`${manifest} does not list ${PACKAGE}. In its folder, run:`, `  ${manager.add} ${ANY_SOURCE}`];
  const source = `${PACKAGE}@${manifestIn(root)!.devDependencies[PACKAGE]}`;
  return [
    `${manifest} has ${PACKAGE} only as a dev dependency, which a production install leaves out. In its folder, run:`,
    ...(manager.remove ? [`  ${manager.remove} ${PACKAGE}`] : []),
    `  ${manager.add} ${PLAIN_WORD.test(source) ? source : ANY_SOURCE}`,
  ];
}

function installSection(changes: Change[]): string[] {
  const plans = changes
    .filter(({ after }) => importsRuntime(after))
    .flatMap(({ file, cwd }) => planInstall(file, cwd) ?? []);
  const byPackage = new Map(plans.map((plan) => [plan.root, plan]));
  return section("Add the runtime, which the edits import", [...byPackage.values()].flatMap(installLines));
}

export function summaryOf({ changes, left }: Plan, skipped: Skipped[], isDryRun: boolean): string {
  const edited = changes.filter(({ before }) => before !== undefined);
  const edits = edited.flatMap(({ applied }) => applied).length;
  const totals = [
    edits
      ? `${isDryRun ? "Would make" : "Made"} ${plural(edits, "edit")} in ${plural(edited.length, "file")}.`
      : "Changed nothing.",
    `${plural(left.length, "finding")} left.`,
    skipped.length && `${plural(skipped.length, "file")} could not be checked.`,
  ];
  return [
    ...section(isDryRun ? "Would change" : "Changed", changes.flatMap(changeLines)),
    ...section("Left for you", left.flatMap(leftLines)),
    ...skipped.map(skippedInWords),
    ...installSection(changes),
    totals.filter(Boolean).join(" "),
  ].join("\n\n");
}
