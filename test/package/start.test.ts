import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { ROOT, scratch } from "../support/files.js";

const start = (...args) =>
  spawnSync(process.execPath, ["--import=tsx", "scripts/start.ts", ...args], { cwd: ROOT, encoding: "utf8" });

describe("npm start", function () {
  this.timeout(120_000);

  it("shows the findings, a failure before the fixes, and the attempts that recover after them", () => {
    const { status, stdout } = start();
    const [, find, fix, before, after, watch, report] = stdout.split(/^== .*$/m);
    assert.equal(status, 0);
    assert.match(find, /4 findings/);
    assert.match(fix, /0 findings/);
    assert.match(before, /ticket 102: FAILED[^]*"daily digest" 9/);
    assert.match(after, /ticket 102: account[^]*"daily digest" 1/);
    assert.match(watch, /recovered\n {2}1\. 429 rate limit/);
    assert.match(report, /^openai +4 +1 +2 +1 /m);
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
