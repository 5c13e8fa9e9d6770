import { withSnapshot } from "../../eslint-plugin/standalone/index.js";
import { shortPath } from "../paths.js";
import { exitCodeFor, type Scan, scan } from "../project/scan.js";
import { findTargets } from "../project/targets.js";
import { print, printable, printJson, warn } from "../terminal.js";
import { Changes } from "./changes.js";
import { toAnnotations } from "./github.js";
import { toJson } from "./json.js";
import { toSarif } from "./sarif.js";
import { toText } from "./text.js";

const PRINTERS = {
  text: (result: Scan) => print(toText(result)),
  json: (result: Scan) => printJson(toJson(result)),
  sarif: (result: Scan) => printJson(toSarif(result)),
  github: (result: Scan) => print(toAnnotations(result)),
};

interface Options {
  format: keyof typeof PRINTERS;
  since?: string;
}

async function scanPaths(paths: string[], since: string | undefined): Promise<Scan> {
  const targets = findTargets(paths);
  if (since === undefined) return scan(targets);
  const changes = new Changes(paths, since);
  for (const folder of changes.otherRepositories(targets.map(({ file }) => file)))
    warn(printable(`${shortPath(folder)} is a repository of its own, which --since leaves out.`));
  const result = await scan(targets, ({ file }) => changes.hasFile(file));
  for (const found of result.faulty) found.problems = changes.problemsIn(found);
  return result;
}

export async function check(paths: string[], { format, since }: Options): Promise<number> {
  const result = await withSnapshot(() => scanPaths(paths, since));
  PRINTERS[format](result);
  return exitCodeFor(
    result,
    result.faulty.flatMap(({ problems }) => problems),
  );
}
