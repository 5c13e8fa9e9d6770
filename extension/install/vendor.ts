import fs from "node:fs";
import path from "node:path";

export const VENDOR_FOLDER = ".recourse";

/** Copies the tarball into the package in `root`, and gives the specifier that installs it from there. */
export function vendorTarball(root: string, tarball: string): string {
  const folder = path.join(root, VENDOR_FOLDER);
  const name = path.basename(tarball);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(tarball, path.join(folder, name));
  // Node's usual .gitignore leaves out *.tgz, and teammates and CI need this one.
  fs.writeFileSync(path.join(folder, ".gitignore"), "!*.tgz\n");
  return `file:${VENDOR_FOLDER}/${name}`;
}
