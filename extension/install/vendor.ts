import fs from "node:fs";
import path from "node:path";
import { type InstallPlan, PACKAGE } from "../../eslint-plugin/standalone/index.js";

const VENDOR_FOLDER = ".recourse";

/** Copies the tarball into the project, and gives the commands that install it from there. */
export function vendorTarball({ root, isDevOnly, manager }: InstallPlan, tarball: string): string[] {
  const folder = path.join(root, VENDOR_FOLDER);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(tarball, path.join(folder, path.basename(tarball)));
  // Node's usual .gitignore leaves out *.tgz, and teammates and CI need this one.
  fs.writeFileSync(path.join(folder, ".gitignore"), "!*.tgz\n");
  if (!fs.existsSync(path.join(root, "package.json")))
    fs.writeFileSync(path.join(root, "package.json"), '{\n  "private": true\n}\n');
  const add = `${manager.add} ${PACKAGE}@file:${VENDOR_FOLDER}/${path.basename(tarball)}`;
  return isDevOnly && manager.remove ? [`${manager.remove} ${PACKAGE}`, add] : [add];
}
