import Ajv from "ajv";
import { ESLint } from "eslint";
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { BARE, BIN, cli, cliInProcess, git, LOOP, MODEL_LOOP } from "../support/cli.js";
import { scratch, writeFiles } from "../support/files.js";
import { configFor } from "../support/lint.js";

const SARIF_SCHEMA = createRequire(import.meta.url)(
  "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json",
);

const json = async (cwd, ...args) =>
  JSON.parse((await cliInProcess(cwd, ["check", "--format=json", ...args])).stdout);
const places = async (cwd, ...args) =>
  (await json(cwd, ...args)).findings.map(({ file, line }) => `${file}:${line}`);
const settings = (given) => ({ "llm-recourse": given });

describe("llm-recourse check", function () {
  this.timeout(90_000);

  it("prints each finding with its code, whatever the line ends, and exits with 1", () => {
    const [clean, windows] = [MODEL_LOOP, `\uFEFF${MODEL_LOOP.replaceAll("\n", "\r\n")}`].map((text) =>
      cli(scratch({ "src/load.js": text, "b.js": "" }), ["check"]),
    );
    assert.deepEqual([clean.status, windows.stdout], [1, clean.stdout]);
    assert.deepEqual(clean.stdout.split("\n").toSpliced(1, 1), [
      "src/load.js:2:3  error  require-jitter",
      "    1 | export async function load(url) {",
      "  > 2 |   for (let attempt = 1; ; attempt++) {",
      "      |   ^^^",
      '    3 |     const response = await fetch(`${url}/v1/chat/completions`, { method: "POST" });',
      "",
      '1 finding in 2 files: 1 error and 0 warnings. "llm-recourse fix" mends 1 of the findings.',
      "",
    ]);
  });

  it("finds what ESLint finds with the plugin, across files, and honours disable comments", async () => {
    const cwd = scratch({
      "package.json": {},
      "client.ts": 'import OpenAI from "openai";\nexport const { embeddings: api } = new OpenAI();\n',
      "use.ts":
        'import { api } from "./client";\nexport const embed = (input) => api.create({ model: "m", input });\n',
      ".server/load.js": LOOP,
      "quiet.js": BARE.replace(
        "export",
        "/* eslint no-console: 2 */\n// eslint-disable-next-line llm-recourse/no-unprotected-call\nexport",
      ),
    });
    const results = await new ESLint({
      cwd,
      overrideConfigFile: true,
      overrideConfig: configFor({ cwd }),
    }).lintFiles(".");
    const expected = results.flatMap(({ filePath, messages }) =>
      messages.map(({ line, column, endColumn, ruleId, message }) => [
        path.relative(cwd, filePath),
        line,
        column,
        endColumn,
        ruleId,
        message,
      ]),
    );
    assert.equal(expected.length, 2);
    assert.deepEqual(
      (await json(cwd)).findings.map(({ file, line, column, endColumn, rule, message }) => [
        file,
        line,
        column,
        endColumn,
        `llm-recourse/${rule}`,
        message,
      ]),
      expected.sort(),
    );
  });

  it("honours ignore files, also those above the folder, but checks what is named", async () => {
    const cwd = scratch({
      ".git/HEAD": "",
      ".gitignore": "\uFEFFdist/\r\n/scratch\r\n/out/*\r\n",
      "app/.eslintignore": "old.js\n!dist/",
      ...Object.fromEntries(
        [
          "app/a.js",
          "app/old.js",
          "app/dist/b.js",
          "app/node_modules/x/c.js",
          "app/.next/d.js",
          "scratch/e.js",
          "out/f.js",
        ].map((name) => [name, BARE]),
      ),
    });
    assert.deepEqual(await places(cwd), ["app/a.js:5"]);
    assert.deepEqual(await places(path.join(cwd, "app")), ["a.js:5"]);
    assert.deepEqual(await places(cwd, "app", "app/a.js", "app/old.js", "out", "scratch"), [
      "app/a.js:5",
      "app/old.js:5",
      "out/f.js:5",
      "scratch/e.js:5",
    ]);
  });

  it("leaves out the files that git ignores, and no others, from any folder", async () => {
    const names = [
      "a.js",
      "a.gen.js",
      "keep.gen.js",
      "build/a.js",
      "Out/a.js",
      "Out/a.gen.js",
      "mine/a.js",
      "tmp/a.js",
    ];
    const folders = ["", "app/", "app/[id]/", "app/(shop)/!x/"];
    const cwd = scratch({
      ...Object.fromEntries(folders.flatMap((folder) => names.map((name) => [folder + name, LOOP]))),
      ".gitignore": "*.gen.js\nBuild/\nOut/\n",
      "app/.gitignore": "!keep.gen.js\n/tmp\n",
      "app/[id]/.gitignore": "/a.js\n!Out/\n",
      "app/(shop)/!x/.gitignore": "build\n!a.gen.js\n",
    });
    git(cwd, "init");
    writeFiles(cwd, { ".git/info/exclude": "mine/\n" });
    for (const folder of folders.map((name) => path.join(cwd, name))) {
      const kept = git(folder, "ls-files", "--others", "--exclude-standard", "*.js").toString();
      assert.deepEqual(
        (await json(folder)).findings.map(({ file }) => file),
        kept.trim().split("\n"),
      );
    }
  });

  it("reads scripts with syntax that only sloppy mode allows", async () => {
    const script = `${MODEL_LOOP.replace("export ", "")}console.log("\\033[31m", 0755);\n`;
    const cwd = scratch({ "a.cjs": script, "b.js": script, "c.mjs": script });
    assert.deepEqual(await places(cwd), ["a.cjs:2", "b.js:2"]);
    assert.match((await cliInProcess(cwd, ["fix"])).stdout, /Made 2 edits in 2 files/);
  });

  it("does not pass when it could check no file, or not one that was named", async () => {
    const files = { "broken/a.js": "const = ;", "docs/a.md": "", "good.js": "" };
    const cwd = scratch(files);
    for (const [paths, expected] of [
      [["."], 0],
      [["docs", "good.js"], 0],
      [["docs"], 2],
      [["broken"], 2],
      [["broken/a.js", "."], 2],
    ])
      for (const command of ["check", "fix"])
        assert.equal((await cliInProcess(cwd, [command, ...paths])).status, expected, `${command} ${paths}`);
    assert.match(
      (await cliInProcess(cwd, ["check", "docs"])).stderr,
      /^No JavaScript, .* file was found in docs/,
    );
    const isSuccess = async (given) => {
      const { stdout } = await cliInProcess(cwd, ["check", "--format=sarif", given]);
      return JSON.parse(stdout).runs[0].invocations[0].executionSuccessful;
    };
    assert.deepEqual([await isSuccess("."), await isSuccess("broken")], [true, false]);
  });

  it("names a folder or an ignore file that it may not read", () => {
    const cwd = scratch({ "a.js": "", "locked/b.js": BARE, "other/.gitignore": "", "other/c.js": "" });
    // Root may read anything, so a copy of the command runs as nobody.
    const copy = scratch({
      "package.json": { type: "module" },
      "nobody.cjs": "if (process.getuid() === 0) process.setuid(65534);",
    });
    fs.cpSync(path.dirname(BIN), copy, { recursive: true });
    for (const folder of [cwd, copy]) fs.chmodSync(folder, 0o755);
    const check = (locked, ...paths) => {
      fs.chmodSync(path.join(cwd, locked), 0);
      const args = [
        "--require",
        path.join(copy, "nobody.cjs"),
        path.join(copy, "main.js"),
        "check",
        ...paths,
      ];
      const result = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
      fs.chmodSync(path.join(cwd, locked), 0o755);
      return `${result.status} ${result.stdout}${result.stderr}`;
    };
    assert.match(check("locked", "."), /^0 locked was not linted: EACCES/);
    assert.match(check("locked", ".", "locked"), /^2 locked was not linted: EACCES/);
    assert.match(check("other/.gitignore", "."), /^2 EACCES.*\.gitignore'\n$/);
  });

  it("takes the settings of the nearest package.json that has any, and exits with 0 on warnings", async () => {
    const cwd = scratch({
      "package.json": `\uFEFF${JSON.stringify(settings({ calls: ["gateway.ask"], wrappers: ["guarded"], rules: { "no-unprotected-call": "warn" } }))}`,
      "a/package.json": {},
      "a/team.js": "gateway.ask(1);\nguarded(() => gateway.ask(2));\n",
      "b/package.json": settings({ rules: { "require-jitter": "off" } }),
      "b/load.js": `${LOOP}gateway.ask(3);`,
    });
    const { status, stdout } = await cliInProcess(cwd, ["check", "--format=json"]);
    const { findings, errors, warnings } = JSON.parse(stdout);
    assert.deepEqual(
      [status, errors, warnings, findings[0].file, findings[0].line],
      [0, 0, 1, "a/team.js", 1],
    );
  });

  it("exits with 2 and the cause on wrong use", async () => {
    for (const [files, args, cause] of [
      [{}, ["check", "src"], /^src does not exist/],
      [{ "a.md": "" }, ["check", "a.md"], /^a\.md is not a JavaScript/],
      [{}, ["check", "--format=xml"], /Allowed choices are text, json, sarif, github/],
      [{}, ["chek"], /Did you mean check/],
      [{}, [], /Usage: llm-recourse/],
      [{}, ["check", "--since=main"], /needs a git repository/],
      [
        { "package.json": settings({ rules: { "require-jitter": "eror" } }) },
        ["check"],
        /package\.json: "llm-recourse"\.rules\.require-jitter must be one of error, warn, off/,
      ],
      [{ "package.json": settings({ wrapper: [] }) }, ["fix"], /wrapper is not an option/],
      [{ "package.json": '{ "llm-recourse": {}, }' }, ["check"], /package\.json is not valid JSON/],
      [
        { "package.json": settings({ policy: { name: "llm", from: "./lib" } }), "lib/b.js": BARE },
        ["fix"],
        /there is no such file/,
      ],
      [{ "package.json": "{", "a.js": BARE }, ["fix"], /^\S+package\.json cannot be read: .*\n$/],
      [
        { "package.json": settings({ policy: { name: "llm", from: "./lib/lm.js" } }), "a.js": BARE },
        ["fix"],
        /package\.json: "llm-recourse"\.policy\.from is "\.\/lib\/lm\.js", and there is no such file/,
      ],
    ]) {
      const { status, stdout, stderr } = await cliInProcess(scratch({ "a.js": "", ...files }), args);
      assert.deepEqual([status, stdout], [2, ""], args.join(" "));
      assert.match(stderr, cause);
    }
  });

  describe("with odd names, control characters and files that it cannot read", () => {
    const NAME = "a b,c:%é#\n::error::x.js";
    let cwd;
    before(() => {
      cwd = scratch({
        [`app/${NAME}`]: BARE.replace("export", "/* \u001b[2J\u202e */ export"),
        "app/broken.js": "const = ;",
        "app/wide.js": Buffer.from(`\uFEFF${BARE}`, "utf16le"),
      });
    });

    it("names them in text, and lets no control character through", () => {
      const { stdout } = cli(cwd, ["check"]);
      assert.match(
        stdout,
        /broken\.js was not linted: line 1[^]*wide\.js was not linted: it is not saved as UTF-8/,
      );
      assert.doesNotMatch(stdout, /(?!\n)\p{Cc}|\u202e|^::/mu);
    });

    it("gives one annotation for each, from the repository's root", async () => {
      const { stdout } = await cliInProcess(path.join(cwd, "app"), ["check", "--format=github"], {
        env: { GITHUB_WORKSPACE: cwd },
      });
      assert.deepEqual(stdout.match(/^::.*?::/gm), [
        "::warning file=app/broken.js,title=llm-recourse::",
        "::warning file=app/wide.js,title=llm-recourse::",
        "::error file=app/a b%2Cc%3A%25é#%0A%3A%3Aerror%3A%3Ax.js,line=5,col=46,endColumn=76,title=llm-recourse/no-unprotected-call::",
      ]);
    });

    it("gives the place in each annotation's text, which is all that GitHub's log shows", async () => {
      const { stdout } = await cliInProcess(scratch({ "src/a.js": BARE, "b.js": "const = ;" }), [
        "check",
        "--format=github",
      ]);
      assert.match(stdout, /^::error .*::src\/a\.js:5:34: \w/m);
      assert.match(stdout, /^::warning .*::b\.js was not linted: line 1/m);
    });

    it("names no line where the parser gives none", () => {
      const deep = `${BARE}export const list = ${"[".repeat(20_000)}${"]".repeat(20_000)};`;
      assert.match(
        cli(scratch({ "a.js": deep }), ["check"]).stdout,
        /a\.js was not linted: its code is nested too deeply/,
      );
    });

    it("gives SARIF that its schema accepts", () => {
      const log = JSON.parse(cli(cwd, ["check", "--format=sarif"]).stdout);
      const ajv = new Ajv({ schemaId: "auto", format: "full", validateSchema: false });
      const isValid = ajv.compile(SARIF_SCHEMA);
      assert.ok(isValid(log), ajv.errorsText(isValid.errors));
      assert.equal(isValid({ ...log, runs: [{ ...log.runs[0], results: [{ level: "warn" }] }] }), false);

      const [{ results, tool, originalUriBaseIds, invocations }] = log.runs;
      const { artifactLocation, region } = results[0].locations[0].physicalLocation;
      const text = fs.readFileSync(
        new URL(artifactLocation.uri, originalUriBaseIds[artifactLocation.uriBaseId].uri),
        "utf8",
      );
      assert.equal(
        text.split("\n")[region.startLine - 1].slice(region.startColumn - 1, region.endColumn - 1),
        "openai.chat.completions.create",
      );
      assert.equal(tool.driver.rules[results[0].ruleIndex].id, "no-unprotected-call");
      for (const { fullDescription } of tool.driver.rules) assert.match(fullDescription.text, /^\w.*\.$/);
      assert.equal(invocations[0].toolExecutionNotifications.length, 2);
    });
  });

  describe("--since", () => {
    const CALL = 'openai.embeddings.create({ model: "m", input: "x" });\n';
    let cwd;
    const commit = (files) => {
      writeFiles(cwd, files);
      git(cwd, "add", "--all");
      git(cwd, "commit", "--message=change");
    };
    before(() => {
      cwd = scratch();
      git(cwd, "init", "--initial-branch=main");
      git(cwd, "config", "diff.noprefix", "true");
      commit({
        "src/old.js": BARE,
        "src/moved.js": LOOP,
        'src/é "q" b.js': BARE,
        "src/theirs.js": BARE,
        "src/cut.js": BARE + CALL.replace("x", "y"),
        "gone.js": "x;",
      });
      git(cwd, "branch", "feature");
      commit({ "src/theirs.js": "" });
      git(cwd, "switch", "feature");
      git(cwd, "mv", "src/moved.js", "src/renamed.js");
      git(cwd, "rm", "gone.js");
      commit({ 'src/é "q" b.js': `// ++ b/x\n${BARE}${CALL}`, "src/cut.js": BARE });
      writeFiles(cwd, { "src/old.js": BARE + CALL, "src/new.js": LOOP });
    });

    it("reports the lines that this branch has added, committed or not, and no others", async () => {
      assert.deepEqual(await places(cwd, "--since=main"), [
        "src/new.js:2",
        "src/old.js:6",
        'src/é "q" b.js:7',
      ]);
      assert.deepEqual(await places(path.join(cwd, "src"), "--since=HEAD"), ["new.js:2", "old.js:6"]);
      assert.equal((await cliInProcess(cwd, ["check", "src/theirs.js", "--since=main"])).status, 0);
    });

    it("reports the same however git is told to read patterns", async () => {
      for (const name of ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS"])
        assert.match(
          (await cliInProcess(cwd, ["check", "--since=main"], { env: { [name]: "1" } })).stdout,
          /^3 findings/m,
        );
    });

    it("reports the same in a folder that is typed in another letter case", () => {
      // A link stands in for a disk that ignores case. On one, only the system's own realpath corrects a name.
      const disk = scratch({
        "ignore-case.cjs": `const fs = require("node:fs");
          const { native } = fs.realpathSync;
          fs.realpathSync = Object.assign((given) => require("node:path").resolve(given), { native });`,
      });
      fs.symlinkSync(cwd, path.join(disk, "APP"), "junction");
      const typed = path.join(disk, "APP", "src");
      const env = { NODE_OPTIONS: `--require ${JSON.stringify(path.join(disk, "ignore-case.cjs"))}` };
      const { stdout, stderr } = cli(cwd, ["check", "--since=HEAD", typed], { env });
      assert.match(stdout, /^2 findings/m);
      assert.equal(stderr, "");
      assert.match(
        cli(cwd, ["check", "--since=HEAD", path.join(typed, "old.js")], { env }).stdout,
        /^1 finding/m,
      );
    });

    it("counts lines as git does, and names a repository inside that it leaves out", async () => {
      const before = `/* \u2028 \r */\n${BARE}`;
      const outer = scratch({ "a.js": `${before}// one\n// two\n` });
      git(outer, "init");
      git(outer, "add", "--all");
      git(outer, "commit", "--message=first");
      writeFiles(outer, { "a.js": `${before}${CALL}// one\n// changed\n`, "inner/b.js": BARE });
      git(path.join(outer, "inner"), "init");
      assert.deepEqual(await places(outer, "--since=HEAD"), ["a.js:9"]);
      assert.match(
        (await cliInProcess(outer, ["check", "--since=HEAD"])).stderr,
        /^inner is a repository of its own/,
      );
    });

    it("takes an ignored file that is named, and does not fail on a changed template", async () => {
      const repository = scratch({ ".gitignore": "*.local.js", "a.js": "", "[b].local.js": BARE });
      git(repository, "init");
      git(repository, "add", "--all");
      git(repository, "commit", "--message=first");
      writeFiles(repository, { "template.js": "const {{name}} = 1;" });
      assert.deepEqual(await places(repository, "--since=HEAD", "[b].local.js"), ["[b].local.js:5"]);
      const { status, stdout } = await cliInProcess(repository, ["check", "--since=HEAD"]);
      assert.deepEqual([status, stdout.startsWith("template.js was not linted")], [0, true]);
    });

    it("exits with 2 on a ref that is not there", async () => {
      for (const ref of ["origin/main", "--output=x", ""]) {
        const { status, stderr } = await cliInProcess(cwd, ["check", `--since=${ref}`]);
        assert.deepEqual([status, stderr.includes(`"${ref}" is no commit or branch`)], [2, true]);
      }
    });
  });
});
