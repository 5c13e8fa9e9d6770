import assert from "node:assert/strict";
import path from "node:path";
import { sourceFiles } from "../../eslint-plugin/standalone/source-files.js";
import { scratch } from "../support/files.js";

describe("sourceFiles", () => {
  it("takes the editor's exclude globs however a folder is spelt", () => {
    const folder = scratch({ "a.js": "", "src/gen/b.js": "" });
    const count = (glob) => sourceFiles({ folder, exclude: [glob] }).length;
    const spellings = ["**/gen", "src/gen/", "./src/gen/", "src//gen", "src/*/**", path.join(folder, "src")];
    for (const glob of spellings) assert.equal(count(glob), 1, glob);
    for (const glob of ["", "gen", "!src"]) assert.equal(count(glob), 2, glob);
  });
});
