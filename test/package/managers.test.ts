// "Add to project" with the real package managers, on the packed tarball.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { addRuntime } from "../../extension/install/add-runtime.js";
import { targetOf } from "../../extension/install/target.js";
import { git } from "../support/cli.js";
import { scratch, TARBALL } from "../support/files.js";
import { MANAGERS, offlineShell, useEmptyRegistry } from "../support/package-managers.js";

const SPECIFIER = `file:.recourse/${path.basename(TARBALL)}`;
const APP = 'import { policy } from "llm-recourse";\nconsole.log(await policy().run(() => "It runs."));\n';
const IGNORED = "node_modules\n*.tgz\n.yarn\n.pnp.*\n";

/** The tarball with only its entries. Unpacking all of it, some forty times, would take most of these tests' time. */
function packEntries() {
  const folder = scratch();
  const name = path.basename(TARBALL);
  const entries = ["package.json", "dist/esm/node.js", "dist/cjs/node.js", "dist/cli/main.js"].map(
    (file) => `package/${file}`,
  );
  execFileSync("tar", ["-xzf", TARBALL, ...entries], { cwd: folder });
  execFileSync("tar", ["-czf", name, ...entries], { cwd: folder });
  return path.join(folder, name);
}

const SMALL_TARBALL = packEntries();

const readManifest = (folder) => JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));

for (const [name, manager] of Object.entries(MANAGERS)) {
  describe(`adding the runtime with ${name}`, function () {
    this.timeout(120_000);
    const registry = useEmptyRegistry();
    let shell;
    // Yarn 1 caches a tarball by its relative path, and two tarballs have the same one here.
    beforeEach(() => (shell = offlineShell(manager.programs, registry)));

    async function succeed(run, line, cwd) {
      const { exitCode, output } = await run(line, cwd);
      assert.equal(exitCode, 0, `${line}\n${output}`);
      return output;
    }

    async function assertAppRuns(run, folder) {
      assert.match(await succeed(run, `${manager.node ?? "node"} app.mjs`, folder), /It runs\./);
    }

    async function addTo(project, { member = ".", tarball = SMALL_TARBALL } = {}) {
      const folder = path.join(project, member);
      const target = targetOf(path.join(folder, "app.mjs"), [project]);
      const result = await addRuntime(target, tarball, async ({ line, cwd }) => {
        assert.equal(line.split(" ")[0], manager.addDev.split(" ")[0]);
        await succeed(shell, line, cwd);
        return 0;
      });
      assert.deepEqual([result.isListed, result.isInstalled], [true, true]);
      assert.deepEqual(readManifest(folder).dependencies, { "llm-recourse": SPECIFIER });
      await assertAppRuns(shell, folder);
    }

    /** As a teammate has it: only what git keeps, in another place, with empty caches. */
    async function assertCloneInstalls(project, members = ["."]) {
      git(project, "init");
      git(project, "add", "--all");
      git(project, "commit", "--message", "Add the runtime");
      const clone = scratch();
      git(project, "clone", ".", clone);
      const teammate = offlineShell(manager.programs, registry);
      await succeed(teammate, manager.frozenInstall, clone);
      for (const member of members) await assertAppRuns(teammate, path.join(clone, member));
    }

    it("works in a package with no lock file yet, and leaves a package.json above it alone", async () => {
      const files = { ...manager.signs, ".gitignore": IGNORED, "app.mjs": APP };
      const parent = scratch({ "package.json": { name: "stray" } });
      const project = scratch({ ...files, "package.json": { name: "app", private: true } }, parent);
      await addTo(project, { tarball: TARBALL });
      assert.deepEqual(fs.readdirSync(parent).sort(), ["package.json", path.basename(project)]);
      assert.deepEqual(readManifest(parent), { name: "stray" });
      await assertCloneInstalls(project);
    });

    it("works for two packages of a workspace, and for its root", async () => {
      const project = scratch({
        ...manager.signs,
        ".gitignore": IGNORED,
        "package.json": { name: "shop", private: true, workspaces: ["packages/*"] },
        "app.mjs": APP,
        "packages/api/package.json": { name: "api", version: "1.0.0" },
        "packages/api/app.mjs": APP,
        "packages/jobs/package.json": { name: "jobs", version: "1.0.0" },
        "packages/jobs/app.mjs": APP,
      });
      await addTo(project, { member: "packages/api" });
      await addTo(project, { member: "packages/jobs" });
      assert.equal(readManifest(project).dependencies, undefined);
      await assertCloneInstalls(project, ["packages/api", "packages/jobs"]);
      await addTo(project);
    });

    it("makes a dev dependency one that a production install has", async () => {
      const project = scratch({
        ...manager.signs,
        ".gitignore": IGNORED,
        "package.json": { name: "app", private: true },
        "app.mjs": APP,
        "earlier.tgz": fs.readFileSync(SMALL_TARBALL),
      });
      await succeed(shell, `${manager.addDev} llm-recourse@file:./earlier.tgz`, project);
      assert.deepEqual(Object.keys(readManifest(project).devDependencies), ["llm-recourse"]);
      await addTo(project);
      assert.deepEqual(readManifest(project).devDependencies ?? {}, {});
      await assertCloneInstalls(project);
    });
  });
}
