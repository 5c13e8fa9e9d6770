import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import path from "node:path";
import { LineHistory } from "../../extension/log/line-history.js";
import { Sites } from "../../report/index.js";
import { readRecords, scratchApp } from "../support/files.js";
import { runNode } from "../support/processes.js";

const APP =
  'import { policy } from "llm-recourse";\n\ninterface Unused {\n  field: string;\n}\n\nconst llm = policy();\nawait llm.run((): number => 1);\n';

describe("a run's site", () => {
  const WAYS = {
    "through tsx": ["src/app.ts", ["--import=tsx"]],
    "built, with Node's source maps on": ["out/app.js", ["--enable-source-maps"], "linked"],
    "built, with a map that Node did not read": ["out/app.js", [], "linked"],
    "built, with an inline map": ["out/app.js", [], "inline"],
  };
  for (const [title, [script, flags, sourcemap]] of Object.entries(WAYS)) {
    it(`is the TypeScript line when run ${title}`, async () => {
      const folder = scratchApp({ "src/app.ts": APP });
      if (sourcemap)
        buildSync({
          absWorkingDir: folder,
          entryPoints: ["src/app.ts"],
          outdir: "out",
          sourcemap,
          minify: true,
        });
      await runNode(folder, script, { RECOURSE_LOG_DIR: path.join(folder, "logs") }, flags);
      const { file, line } = new Sites([folder]).resolve(readRecords(path.join(folder, "logs"))[0].site);
      assert.deepEqual([path.relative(folder, file), line], [path.join("src", "app.ts"), 8]);
    });
  }

  it("is found by its tail in a log from elsewhere, and is never anything but a source file", () => {
    const folder = scratchApp({ "src/app.ts": APP, ".env": "" });
    const find = (file) => new Sites([folder]).resolve({ file, line: 1, column: 1 })?.file;
    assert.deepEqual(
      [
        "/srv/ci/src/app.ts",
        "C:\\ci\\src\\app.ts",
        "/srv/gone.ts",
        path.join(folder, ".env"),
        "command:x.ts",
      ].map(find),
      [...Array(2).fill(path.join(folder, "src/app.ts")), ...Array(3).fill(undefined)],
    );
  });

  it("follows the edits made since the run", () => {
    const history = new LineHistory();
    const type = (line, character, text) =>
      history.edited({ start: { line, character }, end: { line, character } }, text);
    type(0, 0, "\n\n");
    history.saved(100);
    type(7, 30, "\n");
    type(1, 0, "\n");
    assert.deepEqual([history.follow(5, 4, 50), history.follow(7, 4, 150)], [8, 8]);
    history.closed();
    assert.equal(history.follow(5, 4, 50), 7);
  });
});
