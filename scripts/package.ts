// Writes the npm tarball and the .vsix, which carries that tarball, to release/.
import fs from "node:fs";
import path from "node:path";
import manifest from "../package.json" with { type: "json" };
import { ensurePackages, ROOT, run } from "./tools.js";

const release = path.join(ROOT, "release");
const extension = path.join(ROOT, "extension");
const name = `${manifest.name}-${manifest.version}`;

ensurePackages("scripts/vsce");
fs.rmSync(release, { recursive: true, force: true });
fs.mkdirSync(release);
run(process.execPath, ["esbuild.mjs", "--extension"]);
run("npm", ["pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", "release"]);
fs.copyFileSync(path.join(release, `${name}.tgz`), path.join(extension, "dist", `${name}.tgz`));
fs.copyFileSync(path.join(ROOT, "LICENSE"), path.join(extension, "dist", "LICENSE"));
const flags = [
  "--no-dependencies",
  "--allow-missing-repository",
  "--skip-license",
  "--no-rewrite-relative-links",
];
run(
  process.execPath,
  [
    path.join(ROOT, "scripts/vsce/node_modules/@vscode/vsce/vsce"),
    "package",
    ...flags,
    "--out",
    path.join(release, `${name}.vsix`),
  ],
  { cwd: extension, stdio: ["ignore", "ignore", "inherit"] },
);
console.log(`Wrote release/${name}.tgz and release/${name}.vsix`);
