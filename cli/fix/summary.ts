import {
  type Change,
  type Fallback,
  fallbackSteps,
  type Left,
  type Protection,
} from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { skippedInWords } from "../check/text.js";
import { shortPath } from "../paths.js";
import type { Skipped } from "../project/scan.js";
import { colours, printable } from "../terminal.js";
import { outlookOf } from "./fallback.js";
import { stepsToInstall, stepsToPublish } from "./next-steps.js";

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
  if (before === undefined) edits.unshift("Create the policy that the package's calls share");
  if (formatError) edits.push(`Prettier could not format it: ${formatError}`);
  return [shortPath(file), ...edits.map((line) => `  ${line}`)];
}

function leftLines({ file, problem: { start, rule }, reason }: Left): string[] {
  return [
    `${shortPath(file)}:${start.line + 1}:${start.character + 1}${rule === "fallback" ? "" : `  ${rule}`}`,
    `  ${reason[0]!.toUpperCase()}${reason.slice(1)}.`,
  ];
}

export function summaryOf(
  plan: Protection,
  skipped: Skipped[],
  isDryRun: boolean,
  fallback?: Fallback,
): string {
  const { changes, left, unreached } = plan;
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
    ...section("Out of the fallback's reach", unreached.flatMap(leftLines)),
    ...skipped.map(skippedInWords),
    ...section("Add the runtime, which the edits import", stepsToInstall(changes)),
    ...section("Publish the policy, which the edits import", stepsToPublish(changes)),
    ...section("Before the fallback can answer", fallback ? fallbackSteps(plan, fallback, shortPath) : []),
    ...[outlookOf(plan, fallback) ?? []].flat(),
    totals.filter(Boolean).join(" "),
  ].join("\n\n");
}
