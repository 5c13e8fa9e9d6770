import fc from "fast-check";
import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { protect } from "../../../eslint-plugin/standalone/index.js";
import { answer, failure, startProvider } from "../../support/fake-provider.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { applySuggestion, autofix, lint } from "../../support/lint.js";
import { onQuickClock } from "../../support/quick-clock.js";
import { typeErrors } from "../../support/type-check.js";
import { bareCalls, loops, SDKS, withClientIn } from "./programs.js";

const SEED = Number(process.env.SEED ?? 12);
const AT_ONCE = 12;
const soon = (type) => ({ headers: { "retry-after-ms": "1", "x-amzn-errortype": type } });
const BUSY = failure(503, soon("ServiceUnavailableException"));

/** The provider's reply to request number `n`, from 1. */
const SCRIPTS = {
  healthy: () => answer(),
  "one 503": (n) => (n > 1 ? answer() : BUSY),
  "a 429 and a 503": (n) => [failure(429, soon("ThrottlingException")), BUSY][n - 1] ?? answer(),
  "an outage": () => BUSY,
  "a bad request": () => failure(400, soon("ValidationException")),
  "an expired token": (_, effects) =>
    effects.includes("refresh") ? answer() : failure(401, soon("AccessDeniedException")),
};

/** The AI SDK wraps the last error once its own retries are spent. With those off, it throws that error itself. */
const classOf = (error) => (error.lastError ?? error).constructor.name;

async function observe(run, script, protocol) {
  const effects = [];
  const world = {
    effects,
    report: (error) => effects.push(`report ${classOf(error)}`),
    refreshToken: async () => void effects.push("refresh"),
  };
  const provider = await startProvider(() => {
    world.onRequest();
    return script(provider.requests.length, effects);
  }, protocol);
  const outcome = await run(Object.assign(world, { url: provider.url })).then(
    (value) => ({ value }),
    (error) => ({ threw: classOf(error) }),
  );
  await provider.close();
  return { outcome, effects, bodies: provider.requests.map(({ text }) => text) };
}

const asEslintDoes = async (cwd, { code }, name) => ({ [`${name}.ts`]: autofix(code, { cwd }) });

/** As the editor's menu does, where the wrap is chosen for each call. */
async function byWrapping(cwd, { code }, name) {
  const isWrap = ({ desc }) => /^Wrap [^(]*$/.test(desc);
  for (
    let wrap;
    (wrap = lint(code, { cwd })
      .flatMap(({ suggestions = [] }) => suggestions)
      .find(isWrap));
  )
    code = applySuggestion(code, wrap);
  return { [`${name}.ts`]: code };
}

/** As the command line does, where the client comes from a factory in another file. */
async function atTheFactory(cwd, program, name) {
  const { code, factory } = withClientIn(`${name}-client`, program);
  writeFiles(cwd, { [`${name}.ts`]: code, [`${name}-client.ts`]: factory });
  const files = [{ file: path.join(cwd, `${name}.ts`), cwd, text: code }];
  const { changes } = await protect({ files, declaresPolicies: true, isTrusted: false });
  assert.deepEqual(
    changes.map(({ file }) => path.basename(file)),
    [`${name}-client.ts`],
    code,
  );
  return { [`${name}.ts`]: code, [`${name}-client.ts`]: changes[0].text };
}

/** Edits each program, and plays every script against it before and after. */
async function compare(programs, edit = asEslintDoes) {
  const cwd = scratchApp();
  const edited = [];
  for (const program of programs) {
    const files = await edit(cwd, program, `after-${edited.length}`);
    const fixed = Object.values(files).join("\n");
    if (fixed === program.code) continue;
    writeFiles(cwd, { [`before-${edited.length}.ts`]: program.code });
    for (const [name, text] of Object.entries(files)) writeFiles(cwd, { [name]: onQuickClock(text) });
    edited.push({ ...program, fixed });
  }
  const load = async (name) => (await import(pathToFileURL(path.join(cwd, name)).href)).run;
  const runs = [];
  for (const index of edited.keys())
    runs.push([await load(`before-${index}.ts`), await load(`after-${index}.ts`)]);

  const plays = edited.flatMap(({ sdk, fixed }, index) =>
    Object.keys(SCRIPTS)
      .filter((script) => !(sdk.isPatient && script === "an outage"))
      .map((script) => ({ script, sdk, runs: runs[index], story: `${script}:\n${fixed}` })),
  );
  const waiting = [...plays];
  const playInTurn = async () => {
    for (let play; (play = waiting.shift());)
      [play.before, play.after] = await Promise.all(
        play.runs.map((run) => observe(run, SCRIPTS[play.script], play.sdk.protocol)),
      );
  };
  await Promise.all(Array.from({ length: AT_ONCE }, playInTurn));
  return { cwd, edited, plays };
}

describe("generated programs, before and after their automatic edits", function () {
  this.timeout(300_000);

  /** A request can be built ahead of its statement only if nothing else comes first in that. */
  const isAlone = ({ code }) => !/const \[, reply|world\.url \? await/.test(code);
  const { mistral, bedrock, axios, ai, fetch, ...withFetch } = SDKS;
  /** The edit, its SDKs, the programs for each, those that it edits, and what it writes. */
  const WAYS = {
    "that is wrapped": [
      byWrapping,
      [...Object.values(withFetch), mistral, bedrock, axios, ai, fetch],
      8,
      isAlone,
      /llm\.run\(/,
    ],
    "that is protected below its SDK": [
      asEslintDoes,
      [...Object.values(withFetch), ai, fetch],
      3,
      () => true,
      /protectedFetch\(|\.wrap\(/,
    ],
    "whose client is made in another file": [
      atTheFactory,
      Object.values(withFetch),
      2,
      () => true,
      /protectedFetch\(/,
    ],
  };
  for (const [way, [edit, sdks, numRuns, isEdited, written]] of Object.entries(WAYS))
    describe(`with a bare call ${way}`, () => {
      const programs = sdks.flatMap((sdk) =>
        fc.sample(bareCalls(sdk), { seed: SEED + Object.values(SDKS).indexOf(sdk), numRuns }),
      );
      let result;
      before(async () => void (result = await compare(programs, edit)));

      it("are edited, on every SDK", () => {
        assert.deepEqual(
          result.edited.map(({ code }) => code),
          programs.filter(isEdited).map(({ code }) => code),
        );
        assert.equal(new Set(result.edited.map(({ sdk }) => sdk)).size, sdks.length);
        for (const { fixed } of result.edited) assert.match(fixed, written);
      });

      it("still compile", () => {
        const files = result.edited.flatMap((_, index) => [`before-${index}.ts`, `after-${index}.ts`]);
        assert.deepEqual(typeErrors(result.cwd, files), []);
      });

      it("send, do and return the same when nothing fails", () => {
        for (const { before, after, story } of result.plays.filter(({ script }) => script === "healthy")) {
          assert.ok("value" in before.outcome, story);
          assert.deepEqual(after, before, story);
        }
      });

      it("resend the very request that they sent first", () => {
        for (const { before, after, story } of result.plays)
          assert.deepEqual([...new Set(after.bodies)], [before.bodies[0]], story);
      });

      it("get through what passes, and make no fewer attempts in an outage", () => {
        for (const { script, before, after, story } of result.plays) {
          if (/503/.test(script)) assert.ok("value" in after.outcome, story);
          if (script === "an outage")
            assert.ok(after.bodies.length >= Math.max(3, before.bodies.length), story);
        }
      });

      it("end as before, with the same side effects, unless a retry has saved them", () => {
        for (const { before, after, story } of result.plays) {
          if ("threw" in before.outcome && "value" in after.outcome) continue;
          assert.deepEqual([after.outcome, after.effects], [before.outcome, before.effects], story);
        }
      });
    });

  describe("with a retry loop", () => {
    const programs = fc.sample(loops, { seed: SEED, numRuns: 40 });
    let result;
    before(async () => void (result = await compare(programs)));

    it("are edited if they are plain, and never if they renew a token", () => {
      const edited = new Set(result.edited.map(({ code }) => code));
      const plain = programs.filter(({ code }) => !/world\.(report|refreshToken)|translated/.test(code));
      assert.deepEqual([plain.length > 5, plain.filter(({ code }) => !edited.has(code))], [true, []]);
      assert.ok([...edited].every((code) => !code.includes("world.refreshToken")));
    });

    it("are the same in all but a permanent failure", () => {
      for (const { script, before, after, story } of result.plays)
        if (!/bad|expired/.test(script)) assert.deepEqual(after, before, story);
    });

    it("still report, translate and repair a permanent failure, and end as they did", () => {
      for (const { before, after, story } of result.plays)
        assert.deepEqual(
          [after.outcome, new Set(after.effects)],
          [before.outcome, new Set(before.effects)],
          story,
        );
    });

    it("send a bad request once", () => {
      for (const { script, after, story } of result.plays)
        if (script === "a bad request") assert.equal(after.bodies.length, 1, story);
    });
  });
});
