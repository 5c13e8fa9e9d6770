import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { startProvider } from "../../support/fake-provider.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { fix, fixAll, rulesBroken } from "../../support/lint.js";
import { onQuickClock } from "../../support/quick-clock.js";
import { typeErrors } from "../../support/type-check.js";
import { APPS, sourceOf } from "./apps.js";
import { play } from "./play.js";

describe("fixed code, on the real SDKs", function () {
  this.timeout(180_000);
  const cwd = scratchApp();
  const fixed = {};
  let results;

  before(async () => {
    const started = [];
    for (const [index, [title, app]] of Object.entries(APPS).entries()) {
      const script = [];
      const provider = await startProvider(script, app.protocol);
      const source = sourceOf(app).replaceAll("BASE", provider.url);
      const options = { cwd: app.files ? scratchApp(app.files) : cwd };
      const code = app.fix ? fix(source, app.fix, options) : fixAll(source, options);
      const file = `app-${index}.ts`;
      fixed[title] = { source, code, file, options };
      // Seven attempts would take two minutes.
      const hurried = app.attempts === 7 ? onQuickClock(code) : code;
      writeFiles(cwd, {
        [file]: hurried.replace(/(?<=from ")[^"]+/g, (name) => app.aliases?.[name] ?? name),
      });
      started.push([title, await import(pathToFileURL(path.join(cwd, file)).href), provider, script, app]);
    }
    // All at once, since the policies really wait.
    results = Object.fromEntries(
      await Promise.all(
        started.map(async ([title, module, provider, ...rest]) => [
          title,
          await play(module, provider, ...rest).finally(provider.close),
        ]),
      ),
    );
  });

  it("type-checks under strict", () => {
    assert.deepEqual(
      typeErrors(
        cwd,
        Object.values(fixed).map(({ file }) => file),
      ),
      [],
    );
  });

  for (const [title, { has = /./, takesNoSignal, attempts = 3 }] of Object.entries(APPS)) {
    it(title, () => {
      const { source, code, options } = fixed[title];
      assert.notEqual(code, source);
      assert.match(code, has);
      assert.deepEqual(rulesBroken(code, options), []);
      assert.deepEqual(results[title], {
        blip: ["answered", 2],
        quota: ["its own error", 1],
        outage: ["its own error", attempts],
        ...(!takesNoSignal && { cancelled: true }),
      });
    });
  }
});
