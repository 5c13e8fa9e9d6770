import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import PQueue from "p-queue";
import { FAULT_KINDS } from "../../runtime/faults.js";
import { readRecords } from "../support/files.js";
import { reportOf, stopAll } from "./support/command.js";
import { drilledOutage, installApp, LINES, realOutage } from "./support/outage.js";

/** Those that make the SDKs wait come first, so that the others run meanwhile. */
const WAITING = ["timeout", "overloaded", "server", "network", "quota", "rate_limit", "incomplete_output"];
const KINDS = [...new Set([...WAITING, ...FAULT_KINDS])].filter((kind) => kind !== "unknown");

const ON_SPARE = ["twinBeside", "twinAfter"];
const PROTECTED = ["fetchFallback", "middlewareFallback", "degrading"];
const FEATURES = Object.keys(LINES).filter((name) => !["ownSpare", "neverRun"].includes(name));
const BARE = FEATURES.filter((name) => ![...ON_SPARE, ...PROTECTED, "ownFallback"].includes(name));
/** With no time limit of their own. */
const PATIENT = BARE.filter((name) => name !== "ownTimeout");

const table = (names, valueOf) => Object.fromEntries(names.map((name) => [name, valueOf(name)]));

function callAt(report, name) {
  return report.calls.find(({ file, line }) => file === "features.mjs" && line === LINES[name]);
}

/** The verdict that a feature deserves for what it got. */
function deserved(name, outcome) {
  if (!outcome) return "hung";
  if (outcome.got === "answer") return ON_SPARE.includes(name) ? "untouched" : "answered";
  return outcome.got === "apology" ? "degraded" : "failed";
}

describe("a drill, beside a vendor that really fails", function () {
  this.timeout(300_000);
  const queue = new PQueue({ concurrency: 7 });
  const outages = {};
  let byVendor;

  async function bothWays(app, kind) {
    let isDrillOver = false;
    // A real hang lasts at least as long as the drilled one.
    const isOver = (run) =>
      isDrillOver &&
      FEATURES.every((name) => (PATIENT.includes(name) ? run.sentToMain(name) : run.outcomes()[name]));
    const [drilled, real] = await Promise.all([
      drilledOutage(app, kind).finally(() => (isDrillOver = true)),
      realOutage(app, kind, isOver),
    ]);
    return { drilled, real };
  }

  before(async () => {
    const app = await installApp();
    for (const kind of KINDS) outages[kind] = queue.add(() => bothWays(app, kind));
    byVendor = queue.add(() => drilledOutage(app, "auth", "anthropic"));
    await Promise.allSettled([...Object.values(outages), byVendor]);
  });

  after(stopAll);

  for (const kind of KINDS) {
    describe(kind, () => {
      let drilled, real, report;

      before(async () => {
        ({ drilled, real } = await outages[kind]);
        report = reportOf(drilled.result);
      });

      it("gives each line the verdict that its feature deserved in the real outage", () => {
        assert.deepEqual(
          table(Object.keys(LINES), (name) => callAt(report, name)?.verdict),
          {
            ...table(FEATURES, (name) => deserved(name, real.outcomes[name])),
            ownSpare: "untouched",
            neverRun: "not_run",
          },
        );
        assert.equal(report.calls.length, Object.keys(LINES).length);
        // The linter cannot confirm a call of a package that is installed under another name.
        const known = Object.keys(LINES).filter((name) => !name.startsWith("oldOpenai"));
        assert.deepEqual(
          known.filter((name) => callAt(report, name).lineInDoubt),
          [],
        );
        assert.deepEqual([drilled.result.code, report.passed, report.exitCode], [1, false, 0]);
      });

      it("leaves each feature with what it really got, down to the class and status of an error", () => {
        // The drill ends a hang by breaking the connection, so that error has no real one to match.
        const seen = (outcomes) => (name) =>
          real.outcomes[name] ? outcomes[name] : (outcomes[name]?.got ?? "nothing");
        assert.deepEqual(table(FEATURES, seen(drilled.outcomes)), table(FEATURES, seen(real.outcomes)));
        for (const name of BARE) assert.equal(drilled.outcomes[name].got, "nothing", name);
      });

      // A request that is given up after a moment may not have reached the vendor.
      if (kind !== "timeout")
        it("counts the requests that the vendor really got", () => {
          assert.deepEqual(
            table(BARE, (name) => callAt(report, name)?.requests),
            table(BARE, real.sentToMain),
          );
          assert.equal(callAt(report, "manyAtOnce").runs, 12);
        });

      it("adds no traffic, and holds back none of the healthy vendor's", () => {
        // Only an answer that is to be cut short has to be asked for.
        const [names, passedOn] =
          kind === "incomplete_output" ? [BARE, real.sentToMain] : [FEATURES, () => 0];
        assert.deepEqual(table(names, drilled.sentToMain), table(names, passedOn));
        assert.deepEqual(table(FEATURES, drilled.sentToSpare), table(FEATURES, real.sentToSpare));
      });

      it("prints and writes no prompt, answer or key, and leaves no temporary file", () => {
        const { folder, result } = drilled;
        assert.doesNotMatch(result.stdout + result.stderr, /private-/);
        const files = globbySync("**", { cwd: folder, dot: true });
        for (const file of files)
          assert.doesNotMatch(file + fs.readFileSync(path.join(folder, file), "utf8"), /private-/, file);
        assert.ok(files.some((file) => file.startsWith("kept/")));
        assert.ok(readRecords(path.join(folder, "log")).some(({ simulated }) => simulated));
        assert.deepEqual(fs.readdirSync(path.join(folder, "tmp")), []);
      });
    });
  }

  it("is compared with real outages that bring out every verdict", async () => {
    const verdictsIn = async (kind) => {
      const { real } = await outages[kind];
      return ["twin", "twinAfter", "ownTimeout", "ownFallback", ...PROTECTED].map((name) =>
        deserved(name, real.outcomes[name]),
      );
    };
    const rest = ["untouched", "failed", "answered", "answered", "answered", "degraded"];
    assert.deepEqual(await verdictsIn("overloaded"), ["failed", ...rest]);
    assert.deepEqual(await verdictsIn("timeout"), ["hung", ...rest]);
    assert.equal((await outages.overloaded).real.sentToMain("ownLoop"), 9);
  });

  it("fails only the calls to a vendor that is picked by name", async () => {
    const { result, outcomes } = await byVendor;
    const report = reportOf(result);
    const picked = ["anthropicMessage", "anthropicStream", "aiStream"];
    assert.deepEqual(
      table(FEATURES, (name) => [callAt(report, name)?.verdict, outcomes[name].got]),
      table(FEATURES, (name) => (picked.includes(name) ? ["failed", "nothing"] : ["untouched", "answer"])),
    );
  });
});
