import path from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { bomOf, type Change } from "../../eslint-plugin/standalone/index.js";
import { isInside, relativePath } from "../paths.js";
import { printable, warn, withoutControls } from "../terminal.js";

/** The nearest folder from `folder` up that holds every change, since `git apply` refuses a path with `..`. */
function folderOfAll(changes: Change[], folder: string): string {
  const parent = path.dirname(folder);
  return parent === folder || changes.every(({ file }) => isInside(folder, file))
    ? folder
    : folderOfAll(changes, parent);
}

function patchOf({ file, before, text }: Change, folder: string): string {
  const name = relativePath(folder, file);
  const from = before === undefined ? "/dev/null" : `a/${name}`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const bom = bomOf(file);
  return createTwoFilesPatch(
    from,
    `b/${name}`,
    bom + (before ?? ""),
    bom + text,
    undefined,
    undefined,
    options,
  );
}

/** Into a pipe or a file it goes byte for byte, so that `git apply` takes it. */
export function printPatch(changes: Change[]): void {
  const folder = folderOfAll(changes, process.cwd());
  const patch = changes.map((change) => patchOf(change, folder)).join("");
  process.stdout.write(process.stdout.isTTY ? patch.split(/\r?\n/).map(withoutControls).join("\n") : patch);
  if (folder !== process.cwd()) warn(printable(`Apply the diff in ${folder}.`));
}
