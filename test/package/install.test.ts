import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { copyOfRepository, ROOT, scratch, TARBALL, writeFiles } from "../support/files.js";
import { runNode } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";

const sh = (cwd, command) =>
  execFileSync(command, { cwd, shell: true, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

function gitUrl() {
  const folder = copyOfRepository();
  sh(
    folder,
    "git init --quiet && git add --all && git -c user.name=Test -c user.email=test@example.com commit --quiet --message copy",
  );
  return `git+${pathToFileURL(folder)}`;
}

const SUBPATHS = Object.keys(JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8")).exports)
  .filter((name) => /^\.\/[\w-]+$/.test(name))
  .map((name) => `llm-recourse${name.slice(1)}`);
const RUN =
  'policy().run(() => "ran").then((value) => console.log(value, Object.keys(recourse.rules).length));';
const TYPED = `import { policy } from "llm-recourse";\nexport const length: Promise<number> = policy().run(async () => "text".length);\n`;

const APP = `async function greet() {
  const response = await fetch(\`\${process.env.PROVIDER}/v1/chat/completions\`, {
    method: "POST",
    body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "hi" }] }),
  });
  return (await response.json()).choices[0].message.content;
}
console.log(await greet());
`;

describe("the tarball", () => {
  it("is under 2.5 MB", () =>
    assert.ok(fs.statSync(TARBALL).size < 2_500_000, `${fs.statSync(TARBALL).size} bytes`));
});

for (const [name, source] of Object.entries({ "the tarball": () => TARBALL, "a git URL": gitUrl })) {
  describe(`installing ${name} into an empty app`, function () {
    this.timeout(300_000);
    let app;
    before(() => {
      app = scratch({ "package.json": { name: "app" } });
      sh(app, `npm install --prefer-offline --no-audit "${source()}"`);
    });

    it("brings no other package", () => {
      assert.deepEqual(
        fs.readdirSync(path.join(app, "node_modules")).filter((entry) => !entry.startsWith(".")),
        ["llm-recourse"],
      );
    });

    it("works with import and require", async () => {
      writeFiles(app, {
        "a.mjs": `import { policy } from "llm-recourse";\nimport recourse from "llm-recourse/eslint-plugin";\n${SUBPATHS.map((subpath) => `import "${subpath}";`).join("")}${RUN}`,
        "b.cjs": `const { policy } = require("llm-recourse");\nconst recourse = require("llm-recourse/eslint-plugin");\n${SUBPATHS.map((subpath) => `require("${subpath}");`).join("")}${RUN}`,
      });
      for (const file of ["a.mjs", "b.cjs"])
        assert.equal((await runNode(app, file, {}, ["--no-experimental-require-module"])).stdout, "ran 8\n");
    });

    it("type-checks as ESM and as CommonJS, declarations included", () => {
      const others = SUBPATHS.filter((subpath) => !subpath.includes("eslint"))
        .map((subpath) => `export * from "${subpath}";\n`)
        .join("");
      writeFiles(app, { "a.mts": TYPED + others, "b.cts": TYPED + others });
      assert.deepEqual(typeErrors(app, ["a.mts", "b.cts"], { skipLibCheck: false, types: [] }), []);
    });

    it("loads only the runtime's own file when it is required", async () => {
      writeFiles(app, {
        "c.cjs": 'require("llm-recourse");\nconsole.log(Object.keys(require.cache).slice(1).join());',
      });
      const runtime = path.join(app, "node_modules/llm-recourse/dist/cjs/node.js");
      assert.equal((await runNode(app, "c.cjs")).stdout.trim(), runtime);
      assert.doesNotMatch(fs.readFileSync(runtime, "utf8"), /^\/\/ (cli|report|eslint-plugin)\//m);
    });

    it("takes an app through check, fix, a clean check, a run and a report", async () => {
      const command = (args) =>
        spawnSync(`npx --no-install llm-recourse ${args}`, { cwd: app, shell: true, encoding: "utf8" });
      writeFiles(app, { "src/app.mjs": APP });
      assert.deepEqual(
        ["check src", "fix src", "check src"].map((args) => command(args).status),
        [1, 0, 0],
      );

      const provider = await startProvider([
        failure(429, { headers: { "retry-after-ms": "1" } }),
        answer("hello"),
      ]);
      const env = { PROVIDER: provider.url, RECOURSE_LOG_DIR: "logs" };
      const { stdout } = await runNode(app, "src/app.mjs", env).finally(() => provider.close());
      assert.equal(stdout, "hello\n");
      const { calls } = JSON.parse(command("report logs --format json").stdout);
      assert.deepEqual(
        calls.map(({ call, outcomes, failures }) => [call, outcomes.recovered, failures]),
        [["greet", 1, { rate_limit: 1 }]],
      );
    });

    it("fails a lint of a bare call, with a link to the rule's page", () => {
      writeFiles(app, {
        "eslint.config.mjs":
          'import recourse from "llm-recourse/eslint-plugin";\nexport default [recourse.configs.recommended];',
        "ask.mjs":
          'import { generateText } from "ai";\nexport const ask = (model) => generateText({ model, prompt: "hi" });',
      });
      const { status, stdout } = spawnSync(
        process.execPath,
        [path.join(ROOT, "node_modules/eslint/bin/eslint.js"), "--format=json-with-metadata", "ask.mjs"],
        { cwd: app },
      );
      const { url } = JSON.parse(stdout).metadata.rulesMeta["llm-recourse/no-unprotected-call"].docs;
      assert.equal(status, 1);
      assert.match(fs.readFileSync(new URL(url), "utf8"), /^# no-unprotected-call/);
    });
  });
}
