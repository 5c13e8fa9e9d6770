import fs from "node:fs";
import path from "node:path";
import {
  type Fallback,
  isSourceFile,
  manifestIn,
  projectFoldersAbove,
  sourceFiles,
} from "../../eslint-plugin/standalone/index.js";
import { isInside } from "../paths.js";
import { UsageError } from "../usage-error.js";

const SOURCE_FILE = "JavaScript, TypeScript, Vue, Svelte or Astro file";

/** A file that a command was given, by name or in a folder. */
export interface Target {
  file: string;
  /** Its project's folder. */
  cwd: string;
  isNamed: boolean;
  fallback?: Fallback;
}

/** The current folder if it holds `folder`, and that folder's package if it is only a part of one. */
function projectOf(folder: string): string {
  const start = isInside(process.cwd(), folder) ? process.cwd() : folder;
  return [start, ...projectFoldersAbove(start)].find(manifestIn) ?? start;
}

function targetsOf(given: string): Target[] {
  if (!fs.existsSync(given)) throw new UsageError(`${given} does not exist.`);
  const real = fs.realpathSync(given);
  if (fs.statSync(real).isDirectory()) {
    const cwd = projectOf(real);
    return sourceFiles({ folder: real, cwd }).map((file) => ({ file, cwd, isNamed: file === real }));
  }
  if (!isSourceFile(real)) throw new UsageError(`${given} is not a ${SOURCE_FILE}.`);
  return [{ file: real, cwd: projectOf(path.dirname(real)), isNamed: true }];
}

/** Each file once. One that is named is taken even if an ignore file lists it. */
export function findTargets(paths: string[]): Target[] {
  const targets = new Map<string, Target>();
  for (const target of paths.flatMap(targetsOf))
    if (!targets.get(target.file)?.isNamed) targets.set(target.file, target);
  if (!targets.size)
    throw new UsageError(
      `No ${SOURCE_FILE} was found in ${paths.join(", ")}, apart from any that are ignored.`,
    );
  return [...targets.values()];
}
