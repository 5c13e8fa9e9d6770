import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Verdicts } from "../../extension/calls/verdicts.js";
import { callIndex } from "../support/editor.js";
import { scratch } from "../support/files.js";

const TITLE = "const title = (text) => client.chat.completions.create({ text });\n";
const DIGEST = "const digest = (texts) => client.chat.completions.create({ texts });\n";
const TEXT = `${TITLE}${DIGEST}await library.unknownToTheLinter();\n`;

describe("a drill's verdicts", () => {
  const open = new Map();
  let file, verdicts, loadedAt;
  const on = (line, verdict, runs = 1) => ({ file, line, verdict, runs });
  const shownIn = async (text) =>
    (open.set(file, text) && (await verdicts.in(file))).map(
      ({ line, verdict, isOld }) => `${line + 1} ${verdict.verdict}${isOld ? ", old" : ""}`,
    );

  beforeEach(async () => {
    const folder = scratch({ "app.js": TEXT });
    file = path.join(folder, "app.js");
    verdicts = new Verdicts(callIndex([folder], { open }).sources, [folder]);
    loadedAt = Math.floor(fs.statSync(file).ctimeMs);
    await verdicts.take([on(1, "failed"), on(2, "answered"), on(3, "hung"), { verdict: "failed" }], loadedAt);
  });

  it("move with their calls, and leave a line that cannot be followed", async () => {
    assert.deepEqual(await shownIn(TEXT), ["1 failed", "2 answered", "3 hung"]);
    assert.deepEqual(await shownIn(DIGEST + TITLE), ["2 failed, old", "1 answered, old"]);
    assert.deepEqual(await shownIn(DIGEST), ["1 answered, old"]);
    assert.deepEqual(await shownIn(`(\n${DIGEST}`), ["2 answered, old"]);
  });

  it("stay on a call that its quick-fix has wrapped", async () => {
    const fixed =
      "const title = (text) =>\n  llm.run(({ signal }) =>\n    client.chat.completions.create({ text }, { signal }));\n";
    assert.deepEqual(await shownIn(fixed + DIGEST), ["3 failed, old", "4 answered, old"]);
  });

  it("are not taken for a file that was saved after the app had started", async () => {
    // A file's times come from a coarse clock.
    while (fs.statSync(file).ctimeMs < loadedAt + 1) fs.writeFileSync(file, DIGEST + TITLE);
    await verdicts.take([on(1, "failed", 2), on(2, "failed", 2)], loadedAt);
    assert.deepEqual(await shownIn(DIGEST + TITLE), ["2 failed, old", "1 answered, old"]);
  });

  it("stay away once cleared, until their call runs again", async () => {
    verdicts.clear();
    assert.deepEqual(await shownIn(TEXT), []);
    await verdicts.take([on(1, "failed"), on(2, "answered", 2)], loadedAt);
    assert.deepEqual(await shownIn(TEXT), ["2 answered"]);
  });
});
