import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const VERSION = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8")).version;
export const TARBALL = path.join(ROOT, "release", `llm-recourse-${VERSION}.tgz`);

const made = [];
process.on("exit", () =>
  made.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })),
);

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(
      path.join(folder, name),
      typeof text === "string" || Buffer.isBuffer(text) ? text : JSON.stringify(text),
    );
  }
  return folder;
}

/** A temporary folder with these files in it, removed when the process ends. */
export function scratch(files = {}, parent = os.tmpdir()) {
  fs.mkdirSync(parent, { recursive: true });
  made.push(fs.realpathSync(fs.mkdtempSync(path.join(parent, "recourse-"))));
  return writeFiles(made.at(-1), files);
}

/** A scratch app that can import the built package and every SDK. */
export function scratchApp(files = {}) {
  const folder = scratch({ "package.json": { type: "module" }, ...files }, path.join(ROOT, "test", ".cache"));
  fs.mkdirSync(path.join(folder, "node_modules"), { recursive: true });
  fs.symlinkSync(ROOT, path.join(folder, "node_modules", "llm-recourse"), "junction");
  return folder;
}

/** A scratch copy of the working tree as it is now, committed or not, without what git ignores. */
export function copyOfRepository() {
  const listed = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  const names = listed.split("\n").filter((name) => name && fs.existsSync(path.join(ROOT, name)));
  return scratch(Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(ROOT, name))])));
}

export function readRecords(folder) {
  const lines = fs
    .readdirSync(folder)
    .sort()
    .flatMap((name) => fs.readFileSync(path.join(folder, name), "utf8").split("\n"));
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
