import assert from "node:assert/strict";
import { transformSync } from "esbuild";
import { NODE, start, stopAll } from "../drill/support/command.js";
import { BIN } from "../support/cli.js";
import { example, textOf } from "../support/docs.js";
import { answer } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { useProviders } from "../support/policies.js";
import { vendorsAt } from "./run-example.js";

const STEP = example("drill.md#in-ci");

/** Runs the first llm-recourse command in `text`, and gives its exit code and output. */
function run(text, cwd, env) {
  const args = /npx llm-recourse ([^`#\n]*)/.exec(text)[1].trim().split(" ");
  const inCi = { GITHUB_WORKSPACE: cwd, npm_config_update_notifier: "false" };
  return start(cwd, [NODE, BIN, ...args], { ...env, ...inCi }).ended;
}

describe("the commands in the docs, on the guide's bare call", function () {
  this.timeout(120_000);
  afterEach(stopAll);
  const provide = useProviders();
  const bareApp = () =>
    scratchApp({
      "package.json": { type: "module", scripts: { test: "node app.js", dev: "node app.js" } },
      "app.js": transformSync(example("guide.md#a-bare-call"), { loader: "ts" }).code,
    });

  it("fail a drill, add a fallback, and then pass the step for CI, which calls only the fallback", async () => {
    const [{ url, requests }, app] = [await provide([answer()]), bareApp()];
    // As GitHub would set them. Each secret's value is its name.
    const keys = [...STEP.matchAll(/^ +([A-Z_]+): (?:\$\{\{ )?(\S+)/gm)].map(([, ...pair]) => pair);
    const env = { ...vendorsAt(url), ...Object.fromEntries(keys) };

    const [drill, step] = await Promise.all(
      [example("guide.md#a-bare-call 2"), STEP].map((text) => run(text, app, env)),
    );
    assert.deepEqual([drill.code, step.code], [1, 1]);
    assert.match(step.stdout, /^::error file=app\.js,line=4,/m);

    const fix = /`npx llm-recourse fix --fallback.*/.exec(textOf("docs/guide.md"))[0];
    assert.equal((await run(fix, app, env)).code, 0);
    const { code, stdout } = await run(STEP, app, env);
    assert.deepEqual([code, stdout.includes("::error")], [0, false]);
    assert.deepEqual(
      requests.map(({ path, headers }) => [path, headers.authorization]),
      [["/responses", "Bearer secrets.OPENAI_API_KEY"]],
    );
  });

  it("watch the app, and report on its log", async () => {
    const [{ url }, app] = [await provide([answer()]), bareApp()];
    await run(example("logs.md#get-a-log"), app, { ...vendorsAt(url), RECOURSE_LOG_DIR: "logs" });
    const { code, stdout } = await run(example("logs.md#reports"), app);
    assert.deepEqual([code, /^app\.js:4 +1 +1 +0 /m.test(stdout)], [0, true], stdout);
  });
});
