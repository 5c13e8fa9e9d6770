// "Add to project" with the real package managers, on the packed tarball.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import PQueue from "p-queue";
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

/** A machine with one manager on it, and empty caches. */
class Machine {
  constructor(manager, registry) {
    this.manager = manager;
    this.registry = registry;
    this.shell = offlineShell(manager.programs, registry);
  }

  project(files, parent) {
    return scratch({ ...this.manager.signs, ".gitignore": IGNORED, "app.mjs": APP, ...files }, parent);
  }

  async succeed(line, cwd) {
    const { exitCode, output } = await this.shell(line, cwd);
    assert.equal(exitCode, 0, `${line}\n${output}`);
    return output;
  }

  async assertAppRuns(project, member) {
    const flags = this.manager.nodeFlags?.(project) ?? "";
    assert.match(await this.succeed(`node ${flags} app.mjs`, path.join(project, member)), /It runs\./);
  }

  async addRuntime(project, { member = ".", tarball = SMALL_TARBALL } = {}) {
    const folder = path.join(project, member);
    const target = targetOf(path.join(folder, "app.mjs"), [project]);
    const result = await addRuntime(target, tarball, async ({ line, cwd }) => {
      assert.equal(line.split(" ")[0], this.manager.addDev.split(" ")[0]);
      await this.succeed(line, cwd);
      return 0;
    });
    assert.deepEqual([result.isListed, result.isInstalled], [true, true]);
    assert.deepEqual(readManifest(folder).dependencies, { "llm-recourse": SPECIFIER });
    await this.assertAppRuns(project, member);
  }

  /** As a teammate has it: only what git keeps, on another machine. */
  async assertCloneInstalls(project, members = ["."]) {
    git(project, "init");
    git(project, "add", "--all");
    git(project, "commit", "--message", "Add the runtime");
    const clone = scratch();
    git(project, "clone", ".", clone);
    const teammate = new Machine(this.manager, this.registry);
    await teammate.succeed(this.manager.frozenInstall, clone);
    for (const member of members) await teammate.assertAppRuns(clone, member);
  }
}

const SCENARIOS = {
  async "works in a package with no lock file yet, and leaves a package.json above it alone"(machine) {
    const parent = scratch({ "package.json": { name: "stray" } });
    const project = machine.project({ "package.json": { name: "app", private: true } }, parent);
    await machine.addRuntime(project, { tarball: TARBALL });
    assert.deepEqual(fs.readdirSync(parent).sort(), ["package.json", path.basename(project)]);
    assert.deepEqual(readManifest(parent), { name: "stray" });
    await machine.assertCloneInstalls(project);
  },

  async "works for two packages of a workspace, and for its root"(machine) {
    const project = machine.project({
      "package.json": { name: "shop", private: true, workspaces: ["packages/*"] },
      "packages/api/package.json": { name: "api", version: "1.0.0" },
      "packages/api/app.mjs": APP,
      "packages/jobs/package.json": { name: "jobs", version: "1.0.0" },
      "packages/jobs/app.mjs": APP,
    });
    await machine.addRuntime(project, { member: "packages/api" });
    await machine.addRuntime(project, { member: "packages/jobs" });
    assert.equal(readManifest(project).dependencies, undefined);
    await machine.assertCloneInstalls(project, ["packages/api", "packages/jobs"]);
    await machine.addRuntime(project);
  },

  async "makes a dev dependency one that a production install has"(machine) {
    const project = machine.project({
      "package.json": { name: "app", private: true },
      "earlier.tgz": fs.readFileSync(SMALL_TARBALL),
    });
    await machine.succeed(`${machine.manager.addDev} llm-recourse@file:./earlier.tgz`, project);
    assert.deepEqual(Object.keys(readManifest(project).devDependencies), ["llm-recourse"]);
    await machine.addRuntime(project);
    assert.deepEqual(readManifest(project).devDependencies ?? {}, {});
    await machine.assertCloneInstalls(project);
  },
};

describe("adding the runtime", function () {
  this.timeout(300_000);
  const registry = useEmptyRegistry();
  const cases = Object.entries(MANAGERS).flatMap(([name, manager]) =>
    Object.entries(SCENARIOS).map(([title, scenario]) => ({ title: `${name} ${title}`, manager, scenario })),
  );
  let outcomes;

  // Side by side, since each keeps only one core busy.
  before(async () => {
    const queue = new PQueue({ concurrency: os.availableParallelism() + 1 });
    outcomes = await Promise.allSettled(
      cases.map(({ manager, scenario }) => queue.add(() => scenario(new Machine(manager, registry)))),
    );
  });

  for (const [index, { title }] of cases.entries())
    it(`with ${title}`, () => assert.ifError(outcomes[index].reason));
});
