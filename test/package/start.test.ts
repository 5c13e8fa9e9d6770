import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { example } from "../support/docs.js";
import { copyOfRepository, ROOT, scratch } from "../support/files.js";

const startIn = (cwd, ...args) =>
  spawnSync(process.execPath, ["--import=tsx", "scripts/start.ts", ...args], { cwd, encoding: "utf8" });
const start = (...args) => startIn(ROOT, ...args);

describe("npm start", function () {
  this.timeout(120_000);

  it("fails a drill, fixes the app with one command, and passes the drill", () => {
    // In a copy, because it builds anew what other tests import.
    const copy = copyOfRepository();
    fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(copy, "node_modules"), "junction");
    const { status, stdout, stderr } = startIn(copy);
    const [, before, fix, changes, after] = stdout.split(/^== .*$/m);
    assert.equal(status, 0);
    assert.match(before, /^digest\.js:12 +failed .*9 requests/m);
    assert.match(before, /^triage\.js:4 +failed /m);
    assert.match(fix, /the fallback for 2 of 2 calls/);
    assert.match(changes, /^client\.js\n +\+ fetch: protectedFetch/m);
    assert.match(after, /^digest\.js:13 +answered +by claude-sonnet-4-5/m);
    assert.match(after, /^triage\.js:4 +answered +by claude-sonnet-4-5/m);
    // The README tells this story with some of its lines.
    const timeless = (text) =>
      text
        .replace(/[\d.]+ s\b/g, "")
        .replace(/ +/g, " ")
        .replaceAll("npx ", "");
    for (const line of timeless(example("README.md#llm-recourse")).split("\n"))
      assert.ok(timeless(stdout).includes(line), line);
    // The app's own output, from both drills.
    assert.match(stderr, /digest: FAILED.*\nticket 101: billing\nticket 102: account\ndigest: One ticket/);
  });

  it("lints any folder with no config, honouring .gitignore and naming a file that does not parse", () => {
    const bare = 'import { generateText } from "ai";\ngenerateText({ model, prompt: "hi" });';
    const { status, stdout } = start(
      scratch({ "src/a.tsx": bare, "built/a.js": bare, ".gitignore": "built\n", "broken.js": "const = ;" }),
    );
    assert.equal(status, 1);
    assert.match(
      stdout,
      /broken\.js was not linted: line 1[^]*a\.tsx:2:1 {2}error {2}no-unprotected-call[^]*1 finding in 1 file.* 1 more file could not be checked/,
    );
  });

  it("says when the folder is not there", () => {
    const { status, stderr } = start("no-such-folder");
    assert.deepEqual([status, /no-such-folder does not exist/.test(stderr)], [2, true]);
  });
});
