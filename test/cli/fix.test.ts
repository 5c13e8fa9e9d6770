import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { BARE, BIN, cli, cliInProcess, git, MODEL_LOOP } from "../support/cli.js";
import { scratch, writeFiles } from "../support/files.js";

const MANIFEST = { type: "module", dependencies: { "llm-recourse": "file:x.tgz" } };
const RACED = `${BARE.replace('"fake"', '"fake", maxRetries: 0').replace(/=> (openai.*);/, "=> Promise.race([$1, new Promise((_, fail) => setTimeout(fail, 5000))]);")}`;
const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const project = (files) => scratch({ "package.json": MANIFEST, ...files });
const read = (cwd, name) => fs.readFileSync(path.join(cwd, name), "utf8");
const contentsOf = (cwd) =>
  Object.fromEntries(
    fs
      .readdirSync(cwd, { recursive: true })
      .filter((name) => fs.statSync(path.join(cwd, name)).isFile())
      .map((name) => [name, read(cwd, name)]),
  );

describe("llm-recourse fix", function () {
  this.timeout(90_000);

  it("mends calls and retries, shares one policy, says what it left and why, and then changes no more", () => {
    const cwd = project({ "src/ask.js": BARE, "src/jobs/load.js": MODEL_LOOP, "src/raced.js": RACED });
    const { status, stdout } = cli(cwd, ["fix"]);
    assert.equal(status, 1);
    assert.deepEqual(stdout.split("\n").toSpliced(10, 1), [
      "Changed",
      "  src/llm-policy.js",
      "    Create the policy that the package's calls share",
      "  src/ask.js",
      "    Protect every call of this client with protectedFetch",
      "  src/jobs/load.js",
      "    Add jitter to the wait",
      "",
      "Left for you",
      "  src/raced.js:5:48  no-unprotected-call",
      "",
      "The app will not outlive an outage until its policy has a fallback. To add one, run:",
      "  npx llm-recourse fix --fallback <provider>:<model>",
      "",
      "Made 2 edits in 2 files. 1 finding left.",
      "",
    ]);
    assert.match(stdout.split("\n")[10], /race/);
    assert.match(
      read(cwd, "src/ask.js"),
      /import \{ llm \} from "\.\/llm-policy\.js";[^]*protectedFetch\(llm/,
    );
    assert.match(read(cwd, "src/jobs/load.js"), /withJitter\(1000\)/);

    const fixed = contentsOf(cwd);
    assert.match(cli(cwd, ["fix"]).stdout, /Changed nothing\. 1 finding left\./);
    assert.deepEqual([contentsOf(cwd), fixed["src/raced.js"]], [fixed, RACED]);
  });

  it("mends any number of calls in one file", async () => {
    const calls = Array.from(
      { length: 80 },
      (_, n) => `export const embed${n} = (input) => openai.embeddings.create({ model: "m", input });\n`,
    );
    // A client with a `fetch` of its own takes no other, so each call has an edit.
    const cwd = project({ "ask.js": BARE.replace('"fake"', '"fake", fetch') + calls.join("") });
    assert.match(
      (await cliInProcess(cwd, ["fix"])).stdout,
      /\(81 times\)[^]*Made 81 edits in 1 file\. 0 findings left/,
    );
    assert.equal((await cliInProcess(cwd, ["check"])).status, 0);
  });

  it("keeps CRLF, a BOM and a file's mode", async () => {
    const [plain, windows] = [(text) => text, onWindows].map((save) =>
      project({ "ask.js": save(BARE), "load.js": save(MODEL_LOOP) }),
    );
    fs.chmodSync(path.join(windows, "ask.js"), 0o750);
    for (const cwd of [plain, windows]) assert.equal((await cliInProcess(cwd, ["fix"])).status, 0);
    for (const name of ["ask.js", "load.js"]) assert.equal(read(windows, name), onWindows(read(plain, name)));
    assert.equal(read(windows, "llm-policy.js"), onWindows(read(plain, "llm-policy.js")).slice(1));
    assert.equal(fs.statSync(path.join(windows, "ask.js")).mode & 0o777, 0o750);
  });

  it("leaves a file that is not UTF-8, whose other characters it would change", async () => {
    const bytes = Buffer.from(`// café\n${BARE}`, "latin1");
    const cwd = project({ "ask.js": bytes });
    assert.match((await cliInProcess(cwd, ["fix"])).stdout, /ask\.js:6:34.*\n +It is not saved as UTF-8/);
    assert.deepEqual(
      [fs.readFileSync(path.join(cwd, "ask.js")), fs.readdirSync(cwd)],
      [bytes, ["ask.js", "package.json"]],
    );
  });

  it("mends a file whose name is as long as a name can be", async () => {
    const name = `${"n".repeat(252)}.js`;
    const cwd = project({ [name]: BARE });
    assert.equal((await cliInProcess(cwd, ["fix"])).status, 0);
    assert.match(read(cwd, name), /protectedFetch\(llm/);
  });

  it("leaves a read-only file, even for root", async () => {
    const cwd = project({ "ask.js": BARE });
    fs.chmodSync(path.join(cwd, "ask.js"), 0o444);
    assert.match((await cliInProcess(cwd, ["fix"])).stdout, /is read-only/);
    assert.equal(read(cwd, "ask.js"), BARE);
  });

  it("says so when the package would be published without its new policy", async () => {
    const warned = [];
    for (const fields of [
      { files: ["./ask.js"] },
      { files: [], main: "ask.js" },
      { files: ["templates"], bin: { ask: "./ask.js" } },
      { files: ["*.js", "!llm-*"] },
      { files: ["*.{js,ts}"] },
      { files: ["dist"] },
      {},
    ]) {
      const cwd = project({ "package.json": { ...MANIFEST, ...fields }, "ask.js": BARE });
      const { stdout } = await cliInProcess(cwd, ["fix"]);
      warned.push(/Add llm-policy\.js to "files" in package\.json/.test(stdout));
    }
    assert.deepEqual(warned, [true, true, true, true, false, false, false]);
  });

  it("uses the policy of the settings, and leaves a rule that is off", async () => {
    const settings = {
      policy: { name: "shared", from: "./lib/retry.js" },
      rules: { "require-jitter": "off" },
    };
    const cwd = project({
      "package.json": { ...MANIFEST, "llm-recourse": settings },
      "lib/retry.js": 'import { policy } from "llm-recourse";\nexport const shared = policy();\n',
      "src/a/ask.js": BARE,
      "src/a/load.js": MODEL_LOOP,
    });
    assert.match((await cliInProcess(path.join(cwd, "src"), ["fix"])).stdout, /Made 1 edit in 1 file/);
    assert.match(read(cwd, "src/a/ask.js"), /import \{ shared \} from "\.\.\/\.\.\/lib\/retry\.js"/);
  });

  it("imports the policy's file where the settings leave out its ending", async () => {
    for (const from of ["./lib", "./lib/index"]) {
      const cwd = project({
        "package.json": { ...MANIFEST, "llm-recourse": { policy: { name: "shared", from } } },
        "lib/index.js": 'import { policy } from "llm-recourse";\nexport const shared = policy();\n',
        "ask.js": BARE,
      });
      await cliInProcess(cwd, ["fix"]);
      assert.match(read(cwd, "ask.js"), /import \{ shared \} from "\.\/lib\/index\.js"/);
    }
  });

  it("says how to add the runtime, for each package that lacks it", async () => {
    const cwd = scratch({
      "a/package.json": { name: "a" },
      "a/pnpm-lock.yaml": "",
      "a/ask.mjs": BARE,
      "b/package.json": { devDependencies: { "llm-recourse": "file:x.tgz" } },
      "b/load.mjs": MODEL_LOOP,
    });
    const { stdout } = await cliInProcess(cwd, ["fix"]);
    assert.match(
      stdout,
      /a\/package\.json does not list llm-recourse.*\n +pnpm add --save-prod .*<the tarball or git URL/,
    );
    assert.match(
      stdout,
      /b\/package\.json has llm-recourse only as a dev.*\n +npm install --save-prod llm-recourse@file:x\.tgz$/m,
    );
  });

  it("does not suggest `yarn add` in a workspace, where that of Yarn 1 fails", async () => {
    const cwd = scratch({
      "package.json": { private: true, workspaces: ["a", "b"] },
      "yarn.lock": "",
      "a/package.json": { name: "a" },
      "a/ask.mjs": BARE,
      "b/package.json": { name: "b", devDependencies: { "llm-recourse": "file:x.tgz" } },
      "b/load.mjs": MODEL_LOOP,
    });
    const { stdout } = await cliInProcess(cwd, ["fix"]);
    assert.match(stdout, /a\/package\.json .* Add "llm-recourse": "<the tarball.*root run:\n +yarn install/);
    assert.match(stdout, /b\/package\.json .* Move it there from "devDependencies".*\n +yarn install/);
  });

  it("with --dry-run writes nothing, and prints a diff that gives the same files", () => {
    const files = { "src/ask.js": onWindows(BARE), "src/my load.js": MODEL_LOOP.trimEnd() };
    const [dry, real] = [project(files), project(files)];
    const before = contentsOf(dry);
    const { status, stdout, stderr } = cli(dry, ["fix", "--dry-run"]);
    assert.deepEqual([status, contentsOf(dry)], [0, before]);
    assert.match(stderr, /Would make 2 edits in 2 files/);
    git(dry, "apply", path.join(scratch({ patch: stdout }), "patch"));
    cli(real, ["fix"]);
    assert.deepEqual(contentsOf(dry), contentsOf(real));
  });

  it("with --dry-run starts the diff's paths at a folder that holds them all", async () => {
    const [dry, real] = [1, 2].map(() => project({ ".git/HEAD": "", "src/jobs/ask.js": BARE }));
    const { stdout, stderr } = await cliInProcess(path.join(dry, "src/jobs"), ["fix", "--dry-run"]);
    git(
      /^Apply the diff in (.*)\.$/m.exec(stderr)[1],
      "apply",
      path.join(scratch({ patch: stdout }), "patch"),
    );
    await cliInProcess(path.join(real, "src/jobs"), ["fix"]);
    assert.deepEqual(contentsOf(dry), contentsOf(real));
  });

  describe("when it is interrupted", () => {
    const FILES = { "a.js": BARE, "b.js": `${BARE}${"// filler\n".repeat(1000)}`, "c.js": BARE };
    let fixed;
    before(async () => {
      const cwd = project(FILES);
      await cliInProcess(cwd, ["fix"]);
      fixed = contentsOf(cwd);
    });

    async function assertWholeAndResumable(cwd) {
      const states = ["llm-policy.js", "a.js", "b.js", "c.js"].map((name) => read(cwd, name));
      assert.deepEqual(states, [fixed["llm-policy.js"], fixed["a.js"], FILES["b.js"], FILES["c.js"]]);
      assert.equal((await cliInProcess(cwd, ["fix"])).status, 0);
      for (const name of Object.keys(FILES)) assert.equal(read(cwd, name), fixed[name]);
    }

    it("by a kill in the middle of a write, leaves each file whole", async () => {
      const killer = `const fs = require("fs"), { writeFileSync } = fs;
        fs.writeFileSync = (file, text, options) => {
          if (!text.includes("filler")) return writeFileSync(file, text, options);
          writeFileSync(file, text.slice(0, 100), options);
          process.kill(process.pid, "SIGKILL");
        };`;
      const cwd = project(FILES);
      const env = { NODE_OPTIONS: `--require=${path.join(scratch({ "killer.cjs": killer }), "killer.cjs")}` };
      assert.equal(cli(cwd, ["fix"], { env }).signal, "SIGKILL");
      await assertWholeAndResumable(cwd);
    });

    for (const signal of ["SIGINT", "SIGTERM"]) {
      it(`by ${signal} in the middle of a write, finishes and leaves no other file`, () => {
        const stopper = `const fs = require("fs"), { renameSync } = fs;
          fs.renameSync = (from, to) => {
            if (to.endsWith("b.js")) process.kill(process.pid, "${signal}");
            renameSync(from, to);
          };`;
        const cwd = project(FILES);
        const env = { NODE_OPTIONS: `--require=${path.join(scratch({ "stop.cjs": stopper }), "stop.cjs")}` };
        const result = cli(cwd, ["fix"], { env });
        assert.deepEqual([contentsOf(cwd), result.signal], [fixed, signal]);
      });
    }

    it("by a disk that takes no more, leaves each file whole and says how far it got", async () => {
      const cwd = project(FILES);
      const { status, stderr } = spawnSync(
        "sh",
        ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, BIN, "fix"],
        { cwd, encoding: "utf8" },
      );
      assert.equal(status, 2);
      assert.match(stderr, /^b\.js could not be written, and is as it was: .* llm-policy\.js, a\.js\./);
      await assertWholeAndResumable(cwd);
    });
  });

  it("writes nothing if a file changes while it works", () => {
    // The project's Prettier runs between the reading and the writing.
    const prettier = 'require("fs").appendFileSync("ask.js", "// typed\\n");';
    const cwd = project({
      "package.json": { ...MANIFEST, devDependencies: { prettier: "3" } },
      "ask.js": BARE,
    });
    writeFiles(cwd, { "node_modules/prettier/package.json": {}, "node_modules/prettier/index.js": prettier });
    const { status, stderr } = cli(cwd, ["fix"]);
    assert.deepEqual(
      [status, /^ask\.js changed while/.test(stderr), fs.existsSync(path.join(cwd, "llm-policy.js"))],
      [2, true, false],
    );
    assert.ok(read(cwd, "ask.js").startsWith(`${BARE}// typed`));
  });
});
