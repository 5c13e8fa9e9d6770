import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, scratch, TARBALL, writeFiles } from "../support/files.js";
import { runNode } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";

const sh = (cwd, command) =>
  execFileSync(command, { cwd, shell: true, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

/** A repository with the working tree as it is now, committed or not. */
function gitUrl() {
  const names = sh(ROOT, "git ls-files --cached --others --exclude-standard")
    .split("\n")
    .filter((name) => name && fs.existsSync(path.join(ROOT, name)));
  const folder = scratch(
    Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(ROOT, name))])),
  );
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

for (const [name, source] of Object.entries({ "the tarball": () => TARBALL, "a git URL": gitUrl })) {
  describe(`installing ${name} into an empty app`, function () {
    this.timeout(300_000);
    let app;
    before(() => {
      app = scratch({ "package.json": { name: "app" } });
      sh(app, `npm install --prefer-offline "${source()}"`);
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
