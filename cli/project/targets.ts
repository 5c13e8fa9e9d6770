import fs from "node:fs";
import path from "node:path";
import {
  isSourceFile,
  manifestIn,
  projectFoldersAbove,
  sourceFiles,
} from "../../eslint-plugin/standalone/index.js";
import { isInside } from "../paths.js";
import { UsageError } from "../usage-error.js";

/** A file that a command was given, by name or in a folder. */
export interface Target {
  file: string;
  /** Its project's folder. */
  cwd: string;
}

/** The current folder if it holds `folder`, and that folder's package if it is only a part of one. */
function projectOf(folder: string): string {
  const start = isInside(process.cwd(), folder) ? process.cwd() : folder;
  return [start, ...projectFoldersAbove(start)].find(manifestIn) ?? start;
}

async function targetsOf(given: string): Promise<Target[]> {
  if (!fs.existsSync(given)) throw new UsageError(`${given} does not exist.`);
  const real = fs.realpathSync(given);
  if (fs.statSync(real).isDirectory()) {
    const cwd = projectOf(real);
    return (await sourceFiles({ folder: real, cwd })).map((file) => ({ file, cwd }));
  }
  if (!isSourceFile(real))
    throw new UsageError(`${given} is not a JavaScript, TypeScript, Vue, Svelte or Astro file.`);
  return [{ file: real, cwd: projectOf(path.dirname(real)) }];
}

/** Each file once. One that is named is taken even if an ignore file lists it. */
export async function findTargets(paths: string[]): Promise<Target[]> {
  const targets = new Map<string, Target>();
  for (const given of paths) for (const target of await targetsOf(given)) targets.set(target.file, target);
  return [...targets.values()];
}
