import fs from "node:fs";
import path from "node:path";
import { lint, type Problem, sourceFiles } from "../eslint-plugin/standalone/index.js";
import { plural } from "../report/index.js";

/** Prints the findings in a project, with no config, and returns them. */
export async function lintFolder(folder: string): Promise<Problem[]> {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${folder} is not a folder.`);
  const files = await sourceFiles({ folder });
  const all: Problem[] = [];
  for (const file of files) {
    const name = path.relative(folder, file);
    const { problems, skipped } = lint({
      text: new TextDecoder().decode(fs.readFileSync(file)),
      file,
      cwd: folder,
    });
    if (skipped) console.log(`${name} was not linted: ${skipped}\n`);
    for (const { start, severity, rule, message } of problems) {
      console.log(`${name}:${start.line + 1}:${start.character + 1}  ${severity}  ${rule}\n  ${message}\n`);
    }
    all.push(...problems);
  }
  console.log(`${plural(all.length, "finding")} in ${plural(files.length, "file")}.`);
  return all;
}
