import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { planInstall } from "../../eslint-plugin/standalone/index.js";
import { isMember } from "../../eslint-plugin/standalone/package-manager.js";
import { addRuntime } from "../../extension/install/add-runtime.js";
import { listedMessage, offerText, resultMessage } from "../../extension/install/messages.js";
import { lineForShell } from "../../extension/install/shell-line.js";
import { labelFor, openFolderOf, packagesOf, targetOf } from "../../extension/install/target.js";
import { scratch, writeFiles } from "../support/files.js";

const APP = { name: "app" };
const LISTING = { name: "app", dependencies: { "llm-recourse": "*" } };
const MONOREPO = { private: true, workspaces: ["packages/*"] };

/** The target for `file`, with the folders `open` in the editor. Its root is given from the scratch folder. */
function targetIn(files, file, ...open) {
  const folder = scratch(files);
  const target = targetOf(
    path.join(folder, file),
    open.map((name) => path.join(folder, name)),
  );
  return { ...target, place: path.relative(folder, target.root).replaceAll(path.sep, "/") };
}

describe("planning the install", () => {
  it("counts a dev-only install as missing", () => {
    const planWith = (field) => {
      const folder = scratch({ "package.json": { [field]: { "llm-recourse": "*" } } });
      const { isListed, isDevOnly } = planInstall(path.join(folder, "src/a.js"), folder);
      return { isListed, isDevOnly };
    };
    assert.deepEqual(planWith("dependencies"), { isListed: true, isDevOnly: false });
    assert.deepEqual(planWith("devDependencies"), { isListed: false, isDevOnly: true });
  });

  it("names a manifest that is broken", () => {
    assert.throws(() => targetIn({ "package.json": "{" }, "a.js", "."), /package\.json cannot be read/);
  });
});

describe("the package that gets the runtime", () => {
  it("is the nearest one, where a manifest with only a type is none", () => {
    const files = {
      "package.json": MONOREPO,
      "api/package.json": APP,
      "api/esm/package.json": { type: "module" },
    };
    assert.equal(targetIn(files, "api/esm/a.js", ".").place, "api");
  });

  it("is the open folder, and not a stray package above it, even a broken one", () => {
    for (const stray of [APP, "{"]) {
      const target = targetIn({ "package.json": stray, "app/a.js": "" }, "app/a.js", "app");
      assert.deepEqual([target.place, target.isOutside], ["app", false]);
      assert.match(offerText([target]), /app has no package\.json yet/);
    }
  });

  it("is one of those that have source files, even with a broken manifest", () => {
    const folder = scratch({ "shop/api/package.json": APP, "shop/old/package.json": "{" });
    const files = ["api/a.js", "api/src/b.js", "old/c.js"].map((name) => path.join(folder, "shop", name));
    assert.deepEqual([...packagesOf(files, [path.join(folder, "shop")]).keys()], ["shop/api", "shop/old"]);
  });

  it("is out of reach when only a part of a repository's package is open", () => {
    const target = targetIn({ "app/.git/HEAD": "", "app/package.json": APP }, "app/src/a.js", "app/src");
    assert.deepEqual([target.place, target.isOutside], ["app", true]);
  });

  it("is within reach when another open folder holds it", () => {
    const target = targetIn({ "app/package.json": APP }, "app/src/a.js", "app/src", "app");
    assert.deepEqual([target.place, target.isOutside], ["app", false]);
  });

  it("is the nearest one for a file in no open folder", () => {
    const target = targetIn({ "app/package.json": APP }, "app/src/a.js", "other");
    assert.deepEqual([target.place, target.isOutside], ["app", false]);
  });

  it("is out of reach when no folder is open at all", () => {
    assert.equal(targetIn({ "app/package.json": APP }, "app/a.js").isOutside, true);
  });

  it("needs nothing when the package above the open folder has the runtime", () => {
    assert.equal(targetIn({ "package.json": LISTING }, "src/a.js", "src").isListed, true);
  });
});

describe("the package manager", () => {
  const ALONE = [
    ["npm", "no sign", {}],
    ["pnpm", "packageManager", { "package.json": { packageManager: "pnpm@10.0.0+sha512.0" } }],
    ["bun", "devEngines", { "package.json": { devEngines: { packageManager: { name: "bun" } } } }],
    [
      "yarn",
      "a list in devEngines",
      { "package.json": { devEngines: { packageManager: [{ name: "yarn" }] } } },
    ],
    [
      "pnpm",
      "packageManager, against a lock file",
      { "package.json": { packageManager: "pnpm@10.0.0" }, "yarn.lock": "" },
    ],
    ["pnpm", "pnpm-workspace.yaml", { "pnpm-workspace.yaml": "" }],
    ["pnpm", "its node_modules", { "node_modules/.pnpm/lock.yaml": "" }],
    ["yarn", ".yarnrc.yml", { ".yarnrc.yml": "" }],
    ["bun", "bunfig.toml", { "bunfig.toml": "" }],
    ["bun", "bun.lockb", { "bun.lockb": "" }],
    ["npm", "its lock file, against a .yarnrc", { "package-lock.json": "", ".yarnrc": "" }],
    ["yarn", "its lock file, beside that of npm", { "package-lock.json": "", "yarn.lock": "" }],
  ];
  for (const [name, sign, files] of ALONE)
    it(`is ${name} by ${sign}`, () => {
      assert.equal(targetIn({ "package.json": APP, ...files }, "a.js", ".").manager.name, name);
    });

  const managerOfMember = (files, open) =>
    targetIn({ "packages/api/package.json": APP, ...files }, "packages/api/a.js", open).manager.name;

  it("is that of the monorepo, also when only the member is open", () => {
    for (const open of [".", "packages/api"]) {
      assert.equal(managerOfMember({ "pnpm-workspace.yaml": "" }, open), "pnpm");
      assert.equal(managerOfMember({ "package.json": MONOREPO, ".yarnrc.yml": "" }, open), "yarn");
      const listed = { workspaces: { packages: ["packages/*"] } };
      assert.equal(managerOfMember({ "package.json": listed, "bun.lock": "" }, open), "bun");
    }
  });

  it("goes by the monorepo's lock file before a member's settings, and by the nearest lock file", () => {
    assert.equal(managerOfMember({ "pnpm-lock.yaml": "", "packages/api/bunfig.toml": "" }, "."), "pnpm");
    assert.equal(managerOfMember({ "pnpm-lock.yaml": "", "packages/api/package-lock.json": "" }, "."), "npm");
  });

  it("does not take the root of a pnpm workspace for that of another manager", () => {
    const files = { "pnpm-workspace.yaml": "", "docs/package.json": APP, "docs/yarn.lock": "" };
    const { name, workspaceRoot } = targetIn(files, "docs/a.js", ".").manager;
    assert.deepEqual([name, workspaceRoot], ["yarn", undefined]);
  });

  it("does not go by stray files above the project", () => {
    const files = { "package.json": APP, "yarn.lock": "", ".yarnrc": "" };
    assert.equal(managerOfMember(files, "packages/api"), "npm");
  });
});

describe("the report of an install", () => {
  const INSTALLED = { "node_modules/llm-recourse/index.js": "" };

  /** Installs into app/ with a manager that writes the files in `effects`, and ends with `exitCode`. */
  async function install({ files = { "app/package.json": APP }, effects = {}, exitCode }) {
    const target = targetIn(files, "app/a.js", "app");
    const tarball = path.join(scratch({ "runtime.tgz": "" }), "runtime.tgz");
    const result = await addRuntime(target, tarball, async () => {
      writeFiles(target.root, effects);
      return exitCode;
    });
    const { severity, text } = resultMessage(target, result);
    return {
      said: `${severity}: ${text}`,
      manifest: fs.readFileSync(path.join(target.root, "package.json"), "utf8"),
    };
  }

  it("names the package that now has the runtime", async () => {
    const { said } = await install({ effects: { "package.json": LISTING, ...INSTALLED }, exitCode: 0 });
    assert.match(said, /^information: Added llm-recourse to app\. Commit/);
  });

  it("does not trust a manager that ends well and lists nothing", async () => {
    const { said } = await install({ effects: INSTALLED, exitCode: 0 });
    assert.match(said, /^error: llm-recourse was not added to app\. "npm install .*" ended with code 0/);
  });

  it("does not trust a manager that ends well and installs nothing", async () => {
    const { said } = await install({ effects: { "package.json": LISTING }, exitCode: 0 });
    assert.match(said, /^error: app now lists llm-recourse, but it is not installed/);
  });

  it("gives both facts when the manager fails after it has installed", async () => {
    const { said } = await install({ effects: { "package.json": LISTING, ...INSTALLED }, exitCode: 1 });
    assert.match(said, /^warning: app now lists llm-recourse and can import it.* ended with code 1/);
  });

  it("says when the command was stopped", async () => {
    assert.match((await install({ exitCode: undefined })).said, /^error: .* did not finish/);
  });

  it("tells how to install a runtime that is only listed", () => {
    const target = targetIn({ "app/package.json": LISTING, "app/pnpm-lock.yaml": "" }, "app/a.js", "app");
    assert.match(listedMessage(target, { isInstalled: false }).text, /not installed\. Run "pnpm install"/);
    assert.equal(listedMessage(target, { isInstalled: true }).text, "app already depends on llm-recourse.");
  });

  it("keeps the module format in a new manifest", async () => {
    const { manifest } = await install({
      files: { "package.json": { ...APP, type: "module" } },
      exitCode: 0,
    });
    assert.deepEqual(JSON.parse(manifest), { private: true, type: "module" });
  });

  it("keeps the layout of a manifest that it edits", async () => {
    const layOut = (value) => `${JSON.stringify(value, undefined, "\t")}\n`.replaceAll("\n", "\r\n");
    const before = {
      dependencies: { ai: "7", zod: "4" },
      devDependencies: { "llm-recourse": "*", tsx: "4" },
    };
    const files = { "app/package.json": layOut(before), "app/bun.lock": "" };
    assert.equal(
      (await install({ files, exitCode: 0 })).manifest,
      layOut({
        dependencies: { ai: "7", "llm-recourse": "file:.recourse/runtime.tgz", zod: "4" },
        devDependencies: { tsx: "4" },
      }),
    );
  });
});

describe("the paths of an install, on Windows", () => {
  const { win32 } = path;

  it("finds the open folder whatever the case of the drive letter, and not on another drive", () => {
    const open = ["c:\\code\\shop\\api", "c:\\code\\shop", "c:\\code\\sh"];
    assert.equal(openFolderOf("C:\\code\\shop\\api\\a.js", open, win32), "c:\\code\\shop");
    assert.equal(openFolderOf("d:\\code\\shop\\a.js", open, win32), undefined);
    assert.equal(openFolderOf("c:\\code", open, win32), undefined);
    assert.equal(
      openFolderOf("\\\\host\\share\\app\\a.js", ["\\\\host\\share\\app"], win32),
      "\\\\host\\share\\app",
    );
  });

  it("gives each package a label of its own", () => {
    assert.equal(labelFor("C:\\code\\shop\\apps\\api", ["c:\\code\\shop"], win32), "shop/apps/api");
    assert.equal(labelFor("d:\\shop", ["c:\\shop", "d:\\shop"], win32), "d:\\shop");
    assert.equal(labelFor("d:\\", ["d:\\"], win32), "d:\\");
  });

  it("matches the globs of a workspace", () => {
    const globs = ["./packages/*/", "tools/**", "!packages/old"];
    const members = ["packages\\api", "packages\\old", "packages\\api\\demo", "tools\\a\\b", "docs"].filter(
      (name) => isMember("c:\\shop", globs, `C:\\shop\\${name}`, win32),
    );
    assert.deepEqual(members, ["packages\\api", "tools\\a\\b"]);
  });
});

describe("the install's command line", () => {
  it("goes through cmd in PowerShell on Windows, whose execution policy refuses npm.ps1", () => {
    const lineIn = (shell, platform = "win32") => lineForShell("npm install", shell, platform);
    for (const shell of ["C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe", "C:\\7\\pwsh.exe"])
      assert.equal(lineIn(shell), "cmd /d /c npm install");
    // Git Bash would take /c for a path.
    for (const line of [
      lineIn("C:\\Git\\bin\\bash.exe"),
      lineIn("cmd.exe"),
      lineIn("/usr/bin/pwsh", "linux"),
    ])
      assert.equal(line, "npm install");
  });
});
