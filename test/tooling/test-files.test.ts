import assert from "node:assert/strict";
import {
  allSuites,
  fastSuite,
  fullRun,
  LONGEST,
  needsBuild,
  RELEASE_TESTS,
  suitesMatching,
} from "../../scripts/test-files.js";

describe("the choice of test files", () => {
  it("takes each file that matches a filter, with what its suite needs", () => {
    assert.deepEqual(
      suitesMatching(["require-jitter", "./test/package/types"]).map(({ files, needs }) => [files, needs]),
      [
        [["test/eslint-plugin/rules/require-jitter.test.ts"], undefined],
        [["test/package/types.test.ts"], "package"],
      ],
    );
  });

  it("refuses a filter that matches nothing, even beside one that matches", () => {
    assert.throws(() => suitesMatching(["require-jitter", "jiter"]), /No Mocha test file has "jiter"/);
  });

  it("starts with the longest files, which all exist, and still runs each file once", () => {
    const ordered = Object.values(fullRun()).flatMap(({ files }) => files);
    assert.deepEqual(
      [...ordered, ...RELEASE_TESTS].sort(),
      allSuites()
        .flatMap(({ files }) => files)
        .sort(),
    );
    assert.deepEqual(
      ordered.filter((file) => LONGEST.includes(file)),
      LONGEST,
    );
    assert.equal(fullRun().drill.files[0], LONGEST[0]);
  });

  it("knows that a file needs the build, by itself or through a helper", () => {
    const files = ["eslint-plugin/fixes/sdks", "cli/report", "eslint-plugin/fixes/grades"];
    assert.deepEqual(
      files.map((name) => needsBuild(`test/${name}.test.ts`)),
      [true, true, false],
    );
  });

  it("has the rules among the fast tests, and nothing that needs Redis or the build", () => {
    const { files } = fastSuite();
    assert.ok(files.includes("test/eslint-plugin/rules/require-jitter.test.ts"));
    assert.deepEqual(
      files.filter((file) => file.includes("redis") || needsBuild(file)),
      [],
    );
  });
});
