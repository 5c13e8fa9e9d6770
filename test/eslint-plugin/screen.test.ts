// That no file with a finding is held back is also asserted by `lint` in test/support, for every test's code.
import assert from "node:assert/strict";
import { lint, mayHaveFindings } from "../../eslint-plugin/standalone/index.js";
import { oddCode } from "./fuzz/odd-code.js";

const request = (text, name = "a.ts") => ({ text, file: `/project/${name}`, cwd: "/project" });

describe("the screen before a lint", () => {
  const CLEAN = {
    "types from an SDK":
      'import type { Message } from "ai";\nexport const count = (all: Message[]) => all.length;',
    "a loop over items": "for (const id of ids) try { await save(id); } catch (error) { log(error); }",
    "a recursion that cannot fail": "const size = (node) => node.children.map((child) => size(child));",
    "methods that SDKs have too": "db.user.create({ data }); JSON.parse(text); timer.start();",
    "a timer": "setTimeout(() => hide(toast), 500);",
  };
  for (const [title, code] of Object.entries(CLEAN))
    it(`holds back ${title}`, () => assert.equal(mayHaveFindings(request(code)), false));

  it("lets through what it cannot read", () => {
    for (const code of ["const = ;", `x = ${"[".repeat(20_000)}${"]".repeat(20_000)}`, " ".repeat(2_000_001)])
      assert.equal(mayHaveFindings(request(code)), true);
  });

  it("reads the scripts of a component", () => {
    const component = (script) =>
      request(`<script setup>\n${script}\n</script>\n<template><p>it's</p></template>`, "a.vue");
    assert.deepEqual(["let count = 0;", "await generateText({});"].map(component).map(mayHaveFindings), [
      false,
      true,
    ]);
  });

  it("holds back no generated retry that has a finding, even with no call of a model in the file", () => {
    const telling =
      /\b(create|\w+Text|invoke|stream|fetch|post|run|call|exec|\w*retry|backOff|policy|require|method)\b/gi;
    const plain = (seed) =>
      oddCode(seed)
        .replace(/^import .*/gm, "")
        .replace(telling, "work");
    const faulty = Array.from({ length: 150 }, (_, seed) => request(plain(seed))).filter(
      (file) => lint(file).problems.length,
    );
    assert.ok(faulty.length >= 10, `${faulty.length} files`);
    assert.deepEqual(
      faulty.filter((file) => !mayHaveFindings(file)),
      [],
    );
  });
});
