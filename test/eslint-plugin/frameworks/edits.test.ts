import assert from "node:assert/strict";
import { toolCall } from "../../support/dialects.js";
import { answer, noAnswer, startProvider } from "../../support/fake-provider.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { fix, lint, rulesBroken } from "../../support/lint.js";
import { hostProgram } from "../../support/program-host.js";
import { onQuickClock } from "../../support/quick-clock.js";
import { typeErrors } from "../../support/type-check.js";
import { sourceOf } from "../fixes/apps.js";
import { BUSY, play } from "../fixes/play.js";
import { AGENTS_WITH_TOOLS, APPS, REMEDIES, WITH_TIMEOUTS } from "./apps.js";

describe("fixed code, on the real frameworks", function () {
  this.timeout(180_000);
  const cwd = scratchApp();
  const files = [];
  const providers = [];
  after(() => Promise.all(providers.map((provider) => provider.close())));

  /** Applies the app's edit, if it has one, and loads the result. */
  async function start(app, script) {
    const provider = await startProvider(script);
    providers.push(provider);
    const source = sourceOf(app).replaceAll("BASE", provider.url);
    const code = app.fix ? fix(source, app.fix, { cwd }) : source;
    const name = `app-${files.length}`;
    files.push(`${name}.ts`);
    writeFiles(cwd, { [`${name}.ts`]: code });
    const program = await hostProgram(cwd, name, onQuickClock(code), app);
    return { source, code, program, provider };
  }

  describe("meets a blip, a used-up quota, a cancellation and an outage", () => {
    const played = {};

    before(async () => {
      const started = [];
      for (const [title, app] of Object.entries(APPS)) {
        const script = [];
        started.push({ title, app, script, starting: await start(app, script).catch((error) => error) });
      }
      // All at once, since the policies really wait. An app that cannot start fails its own test alone.
      for (const { title, app, script, starting } of started)
        played[title] =
          starting instanceof Error
            ? starting
            : play(starting.program, starting.provider, script, app).then(
                (seen) => ({ ...starting, seen }),
                (error) => error,
              );
    });

    for (const [
      title,
      { has = /./, takesNoSignal, attempts = 3, quotaAttempts = 1, isOnlyFix },
    ] of Object.entries(APPS)) {
      it(title, async () => {
        const result = await played[title];
        if (result instanceof Error) throw result;
        const { source, code, seen } = result;
        assert.deepEqual(seen, {
          blip: ["answered", 2],
          quota: ["its own error", quotaAttempts],
          outage: ["its own error", attempts],
          ...(!takesNoSignal && { cancelled: true }),
        });
        assert.match(code, has);
        assert.deepEqual(rulesBroken(code, { cwd }), []);
        if (isOnlyFix) assert.equal(lint(source, { cwd })[0].suggestions.length, 1);
      });
    }
  });

  describe("runs a tool once across a blip", () => {
    for (const [title, app] of Object.entries(AGENTS_WITH_TOOLS)) {
      it(title, async () => {
        const steps = [(request) => toolCall(request, "look", {}), () => BUSY, () => answer()];
        const { source, program, provider } = await start(app, (request) => steps.shift()(request));
        assert.deepEqual(await program.ask(), { text: "hello", looks: 1 });
        assert.equal(provider.requests.length, 3);
        const titles = lint(source, { cwd }).flatMap(({ suggestions = [] }) => suggestions);
        assert.deepEqual(
          titles.filter(({ desc }) => desc.startsWith("Wrap")),
          [],
        );
      });
    }
  });

  describe("keeps the call's timeout, and retries after it", () => {
    const started = {};

    before(async () => {
      for (const [title, app] of Object.entries(WITH_TIMEOUTS))
        started[title] = await start({ ...app, fix: /^Wrap the call/ }, [noAnswer]);
      for (const app of Object.values(started)) app.failure = app.program.ask().catch((error) => error);
    });

    for (const title of Object.keys(WITH_TIMEOUTS)) {
      it(title, async () => {
        const { failure, provider } = started[title];
        // Without the call's own timeout, the run's would end it with a `RecourseError`.
        assert.match((await failure).cause, /^(Fetch|(Request)?Timeout)Error: .*time(d )?out/i);
        assert.ok(provider.requests.length > 1);
      });
    }
  });

  describe("with no edit on offer, the message's remedy works", () => {
    for (const [title, { before, says, after, good = answer() }] of Object.entries(REMEDIES)) {
      it(title, async () => {
        const [{ message, suggestions }] = lint(sourceOf(before), { cwd });
        assert.match(message, says);
        assert.equal(suggestions, undefined);
        const { code, program, provider } = await start({ ...before, ...after }, [BUSY, good]);
        assert.deepEqual(rulesBroken(code, { cwd }), []);
        assert.equal(await program.ask(), "hello");
        assert.equal(provider.requests.length, 2);
      });
    }
  });

  describe("all of the above", () => {
    it("type-checks under strict", () => {
      assert.ok(files.length > 0);
      assert.deepEqual(typeErrors(cwd, files), []);
    });
  });
});
