import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { outline } from "../../eslint-plugin/standalone/index.js";
import { countsIn } from "../../extension/calls/counts.js";
import { findAgain } from "../../extension/calls/find-again.js";
import { findFile } from "../../extension/calls/find-file.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";
import { applyFilter } from "../../extension/panel/filter.js";
import { labelOf, shortPath } from "../../extension/panel/labels.js";
import { toJsonLines } from "../../report/index.js";
import { callIndex, modelOf, viewOf } from "../support/editor.js";
import { readRecords, scratch, scratchApp, writeFiles } from "../support/files.js";
import { runRecords } from "../support/logs.js";
import { runNode } from "../support/processes.js";

const APP = `import { policy, protectedFetch as guarded } from "llm-recourse";

const llm = policy();
export async function first() {
  await llm.run(() => "the private prompt");
}
export async function second() {
  await llm
    .track(() => 2);
}
export const send = guarded(llm, { fetch: async () => new Response("{}") });
await first();
await second();
await send("http://127.0.0.1:9/");
`;
const LINES = [5, 9, 11];
const movedBy = (count) => LINES.map((line) => line + count);

async function linesOf(index, runs) {
  await index.update(runs);
  return runs.map((run) => index.of(run).place && index.of(run).place.line + 1);
}

describe("a real run is tied to its call", () => {
  const build = (folder, options) =>
    buildSync({
      absWorkingDir: folder,
      entryPoints: ["src/app.ts"],
      outdir: "out",
      minify: true,
      ...options,
    });
  const WAYS = {
    "in plain JavaScript": ["src/app.js", []],
    "through tsx": ["src/app.ts", ["--import=tsx"]],
    "built, with Node's source maps on": ["out/app.js", ["--enable-source-maps"], { sourcemap: "linked" }],
    "built, with a map that Node did not read": ["out/app.js", [], { sourcemap: "linked" }],
    "built, with an inline map": ["out/app.js", [], { sourcemap: "inline" }],
    "built, with a map that lacks the source": [
      "out/app.js",
      [],
      { sourcemap: "linked", sourcesContent: false },
    ],
  };

  async function runOnce(script, flags, options, text = APP) {
    const source = script === "src/app.js" ? script : "src/app.ts";
    const folder = scratchApp({ [source]: text });
    if (options) build(folder, options);
    await runNode(folder, script, { RECOURSE_LOG_DIR: path.join(folder, "logs") }, flags);
    return { folder, source, runs: modelOf(readRecords(path.join(folder, "logs"))).runs };
  }

  for (const [title, [script, flags, options]] of Object.entries(WAYS)) {
    it(`${title}, also after a pull, a build and a reload`, async () => {
      const { folder, source, runs } = await runOnce(script, flags, options);
      const index = callIndex([folder]);
      assert.deepEqual(await linesOf(index, runs), LINES);
      assert.equal(index.of(runs[0]).place.file, path.join(folder, source));

      const stored = JSON.stringify(index.memory.takeNews());
      assert.doesNotMatch(stored, /private|prompt/);
      writeFiles(folder, { [source]: `// a\n// b\n// c\nconsole.log();\n${APP}` });
      if (options) build(folder, options);
      assert.deepEqual(await linesOf(callIndex([folder], { stored: JSON.parse(stored) }), runs), movedBy(4));
      // With nothing stored, the file as it was is not known.
      assert.deepEqual(await linesOf(callIndex([folder]), runs), [undefined, undefined, undefined]);
    });
  }

  it("with calls through one client apart, but with one place", async () => {
    const twice = `${APP}await send("http://127.0.0.1:9/");\n`;
    const { folder, runs } = await runOnce("src/app.js", [], undefined, twice);
    const index = callIndex([folder]);
    const exported = toJsonLines(runs, []).trim().split("\n").map(JSON.parse);
    for (const read of [runs, modelOf(exported).runs]) {
      assert.deepEqual((await linesOf(index, read)).slice(2), [11, 11]);
      const [one, other] = read.slice(2).map((run) => index.of(run));
      assert.deepEqual([labelOf(one, [folder]).line, labelOf(other, [folder]).line], [14, 15]);
    }
  });

  it("in a file with a BOM and CRLF", async () => {
    const { folder, runs } = await runOnce(
      "src/app.js",
      [],
      undefined,
      `\uFEFF${APP.replaceAll("\n", "\r\n")}`,
    );
    assert.deepEqual(await linesOf(callIndex([folder]), runs), LINES);
  });

  it("in a folder that is open through a link", async () => {
    const { folder, runs } = await runOnce("src/app.js", []);
    const link = path.join(scratch(), "link");
    fs.symlinkSync(folder, link, "junction");
    const index = callIndex([link]);
    assert.deepEqual(await linesOf(index, runs), LINES);
    assert.equal(index.of(runs[0]).place.file, path.join(link, "src/app.js"));
  });

  it("and a filter by that call still finds it once its first runs are cleared", async () => {
    const { folder, runs } = await runOnce("src/app.js", []);
    const index = callIndex([folder]);
    await index.update(runs);
    const { id } = index.of(runs[0]);
    index.keep(id);
    const later = { ...runs[0], process: { ...runs[0].process, pid: 1 } };
    for (const shown of [[], [later]]) await index.update(shown);
    assert.deepEqual(applyFilter([later], viewOf({ filter: { call: { id, at: "place" } } }), index), [later]);
  });

  it("in a minified bundle with no map, where the calls share a line", async () => {
    const { folder, runs } = await runOnce("out/app.js", [], {});
    const index = callIndex([folder]);
    assert.deepEqual(await linesOf(index, runs), [1, 1, 1]);
    assert.equal(new Set(runs.map((run) => index.of(run).place.index)).size, 3);
  });

  it("in a copy of the project, but only while the file is the same", async () => {
    const { runs } = await runOnce("src/app.js", []);
    for (const run of runs) run.site.file = "/srv/ci/src/app.js";
    assert.deepEqual(await linesOf(callIndex([scratch({ "src/app.js": APP })]), runs), LINES);
    const changed = scratch({ "src/app.js": APP.replace("private", "other") });
    assert.deepEqual(await linesOf(callIndex([changed]), runs), [undefined, undefined, undefined]);
  });
});

describe("a call through an SDK", () => {
  const TEXT = `import OpenAI from "openai";
import { policy, protectedFetch } from "llm-recourse";
const fetch = protectedFetch(policy({ maxAttempts: 1 }), { name: "chat", fetch: async () => Response.json({}) });
const client = new OpenAI({ baseURL: "http://127.0.0.1:9/v1", apiKey: "fake", fetch });
async function ask() {
  return await client.chat.completions
    .create({ model: "m", messages: [] });
}
await ask();
await ask();
await client.chat.completions.create({ model: "other", messages: [] });
`;
  function countsOf(file, runs, index) {
    const counts = countsIn(file, runs, index);
    for (const { id, at, runs: counted } of counts) {
      const view = viewOf({ filter: { call: { id, at } } });
      assert.deepEqual(applyFilter(runs, view, index), counted);
    }
    return Object.fromEntries(counts.map((count) => [count.place.line + 1, count.runs.length]));
  }

  it("on a protected client is counted at its own line and at the client's, also after an edit", async () => {
    const folder = scratchApp({ "app.js": TEXT });
    const file = path.join(folder, "app.js");
    await runNode(folder, "app.js", { RECOURSE_LOG_DIR: path.join(folder, "logs") });
    const { runs } = modelOf(readRecords(path.join(folder, "logs")));
    const index = callIndex([folder], { open: new Map([[file, `\n\n${TEXT}`]]) });
    await index.update(runs);
    assert.deepEqual(countsOf(file, runs, index), { 5: 3, 9: 2, 13: 1 });
    const { line, isSure } = labelOf(index.of(runs[0]), [folder]);
    assert.deepEqual([line, isSure], [9, true]);
  });

  it("with no policy keeps its runs when it is wrapped, and never gets those of a policy", async () => {
    const bare = "const ask = (request) => client.chat.completions.create(request);\n";
    const wrapped = `\nconst ask = (request) =>\n  llm.run(({ signal }) =>\n    client.chat.completions.create(request, { signal }));\n`;
    const file = path.join(scratch({ "app.js": bare }), "app.js");
    const site = { file, line: 1, column: bare.indexOf("create") + 1, script: scriptHashesOf(bare)[0] };
    const { runs } = modelOf(["none", "support"].flatMap((policy) => runRecords(policy, { site, policy })));
    const index = callIndex([path.dirname(file)], { open: new Map([[file, wrapped]]) });
    assert.deepEqual(await linesOf(index, runs), [4, undefined]);
  });
});

describe("a run with a name", () => {
  const named = (name) => `export const ${name} = () => llm.run(call, { name: "${name}" });\n`;
  const runsOf = (stamp) => modelOf(runRecords("a", { name: "ask", ...stamp })).runs;

  it("is found by it with no site, unless two files have that name", async () => {
    const folder = scratch({ "a.js": named("other") + named("ask") });
    assert.deepEqual(await linesOf(callIndex([folder]), runsOf()), [2]);
    writeFiles(folder, { "b.js": named("ask") });
    assert.deepEqual(await linesOf(callIndex([folder]), runsOf()), [undefined]);
  });

  it("is found in its own file whatever its line was, and in no other", async () => {
    const folder = scratch({ "src/a.js": `\n\n${named("ask")}`, "index.js": named("ask") });
    const from = (file) => linesOf(callIndex([folder]), runsOf({ site: { file, line: 1, column: 30 } }));
    assert.deepEqual([await from("/srv/src/a.js"), await from("/srv/billing/index.js")], [[3], [undefined]]);
  });
});

describe("a site that does not point at its call", () => {
  const source = (names, options) =>
    `import { policy } from "llm-recourse";\nconst llm = policy();\n${names
      .map((name) => `export function ${name}() {\n  return llm.run(() => "${name}"${options(name)});\n}\n`)
      .join("")}`;
  const [named, unnamed] = [(name) => `, { name: "${name}" }`, () => ""];
  const NAMES = ["a", "b", "c"];
  const IN_PLACE = [4, 7, 10];
  const CALL_ALL = "for (const call of Object.values(calls)) await call();\n";

  async function linesAfter(folder, script, flags) {
    await runNode(folder, script, { RECOURSE_LOG_DIR: path.join(folder, "logs") }, flags);
    const [index, { runs }] = [callIndex([folder]), modelOf(readRecords(path.join(folder, "logs")))];
    const lines = await linesOf(index, runs);
    assert.ok(runs.every((run) => !index.of(run).place?.file.includes("dist")));
    return lines;
  }

  it("under Vite's dev server leaves only the name to go by", async () => {
    const main = `import { createServer } from "vite";
      const vite = await createServer({ server: { middlewareMode: true, ws: false }, ssr: { external: ["llm-recourse"] } });
      const calls = await vite.ssrLoadModule("/src/calls.js");
      ${CALL_ALL} await vite.close();`;
    const linesWith = (options) =>
      linesAfter(scratchApp({ "main.js": main, "src/calls.js": source(NAMES, options) }), "main.js");
    assert.deepEqual(
      [await linesWith(named), await linesWith(unnamed)],
      [IN_PLACE, Array(3).fill(undefined)],
    );
  });

  for (const [title, sourcemap] of Object.entries({ "a stale build": true, "a build with no map": false }))
    it(`from ${title} gives way to the name`, async () => {
      const folder = scratchApp({
        "main.js": `import * as calls from "./dist/calls.js";\n${CALL_ALL}`,
        ".gitignore": "dist\n",
        "src/calls.ts": source(NAMES, named),
      });
      buildSync({ absWorkingDir: folder, entryPoints: ["src/calls.ts"], outdir: "dist", sourcemap });
      writeFiles(folder, { "src/calls.ts": source(["z", ...NAMES], named) });
      await sleep(20);
      const lines = await linesAfter(folder, "main.js", ["--enable-source-maps"]);
      assert.deepEqual(
        lines,
        IN_PLACE.map((line) => line + 3),
      );
    });
});

describe("a source folder called build", () => {
  it("keeps its runs, although another file has a call of their name", async () => {
    const call = (name) =>
      `import { policy } from "llm-recourse";\nawait policy().run(() => 1, { name: ${name} });\n`;
    for (const script of ["app/build/route.js", "build/route.js"]) {
      const folder = scratchApp({ [script]: call('String("ask")'), "src/b.js": call('"ask"') });
      await runNode(folder, script, { RECOURSE_LOG_DIR: path.join(folder, "logs") });
      const [index, { runs }] = [callIndex([folder]), modelOf(readRecords(path.join(folder, "logs")))];
      await index.update(runs);
      assert.equal(index.of(runs[0]).place.file, path.join(folder, script));
    }
  });
});

describe("a call whose name its callers can override", () => {
  it("is a call for each name, at one place", async () => {
    const folder = scratchApp({
      "app.js": `import { policy } from "llm-recourse";
        const ask = (options) => policy().run(() => 1, { name: "llm", ...options });
        for (const name of ["a", "b"]) await ask({ name });`,
    });
    await runNode(folder, "app.js", { RECOURSE_LOG_DIR: path.join(folder, "logs") });
    const [index, { runs }] = [callIndex([folder]), modelOf(readRecords(path.join(folder, "logs")))];
    assert.deepEqual(
      [await linesOf(index, runs), runs.map((run) => index.of(run).name)],
      [
        [2, 2],
        ["a", "b"],
      ],
    );
  });
});

describe("the counts in a file", () => {
  async function ranIn(open) {
    const folder = scratchApp({ "src/app.js": APP });
    await runNode(folder, "src/app.js", { RECOURSE_LOG_DIR: path.join(folder, "logs") });
    const [index, { runs }] = [
      callIndex([folder], { open }),
      modelOf(readRecords(path.join(folder, "logs"))),
    ];
    assert.deepEqual(await linesOf(index, runs), LINES);
    return { index, runs, at: (name) => path.join(folder, name) };
  }

  it("stay while a line is half typed, and never move to another line", async () => {
    const open = new Map();
    const { index, runs, at } = await ranIn(open);
    const linesIn = (text) => open.set(at("src/app.js"), text) && linesOf(index, runs);
    const halfTyped = APP.replace("export async function second", "const x = (\n$&");
    assert.deepEqual(await linesIn(halfTyped), [5, 10, 12]);
    assert.deepEqual(
      await linesIn(APP.replace('prompt");', 'prompt", { na').replaceAll("\n", "\r\n")),
      LINES,
    );
    assert.deepEqual(await linesIn(APP.replace(/.*private.*\n}\n/, "")), [undefined, 7, 9]);
    assert.deepEqual(await linesIn(APP.replace(/llm.run.*/, "other(")), [undefined, 9, 11]);
    // The call's first line is as it was, in what is now another function.
    const replaced = halfTyped.replace("first()", "third()").replace("the private prompt", "another");
    assert.deepEqual(await linesIn(replaced), [undefined, 10, 12]);
  });

  it("follow a rename of the file, then of its folder, and back", async () => {
    const { index, runs, at } = await ranIn();
    async function assertIn(name) {
      await index.update(runs);
      assert.deepEqual(
        countsIn(at(name), runs, index).map(({ place }) => place.line + 1),
        LINES,
      );
    }
    fs.renameSync(at("src/app.js"), at("src/main.js"));
    await index.sources.noticeMoves([at("src/app.js"), at("src/main.js")]);
    await assertIn("src/main.js");
    for (const [from, to] of [
      ["src", "lib"],
      ["lib", "src"],
    ]) {
      fs.renameSync(at(from), at(to));
      index.sources.rename(at(from), at(to));
      await assertIn(`${to}/main.js`);
    }
  });
});

describe("finding a call again", () => {
  const inside = (name, ...bodies) =>
    `function ${name}() { ${bodies.map((body) => `llm.run(${body});`).join(" ")} }\n`;
  const route = (url, body) => `app.post("${url}", () => llm.run(${body}));\n`;
  /** The text before and after, and for each call before, which it has become. */
  const CASES = {
    "another layout": [inside("f", 'x => ask("a")'), inside("g", "(x) => /* why */\n ask('a',)"), [0]],
    "edited in place": [inside("f", "a") + inside("g", "b"), inside("g", "b2") + inside("f", "a2"), [1, 0]],
    "routes that swap and are edited": [
      route("/a", "a") + route("/b", "b"),
      route("/b", "c") + route("/a", "d"),
      [1, 0],
    ],
    "swapped between functions": [
      inside("f", "a") + inside("g", "b"),
      inside("f", "b") + inside("g", "a"),
      [1, 0],
    ],
    "deleted, with the other in its place": [inside("f", "a") + inside("g", "b"), inside("f", "b"), [-1, -1]],
    "another route in its place": [
      'r.route("/a").post(() => llm.run(a));',
      'r.route("/b").post(() => llm.run(b));',
      [-1],
    ],
    "routes added to both ends of a chain": [
      'app.get("/a", () => llm.run(a)).get("/b", () => llm.run(a));',
      'app.get("/x", x).get("/a", () => llm.run(a)).get("/b", () => llm.run(a)).get("/y", y);',
      [0, 1],
    ],
    "one of two edited": [inside("f", "a", "b"), inside("f", "a", "c"), [0, 1]],
    "one deleted and one added": [inside("f", "a", "b"), inside("f", "b", "c"), [-1, 0]],
    "twins, unchanged": [inside("f", "a", "a"), `\n${inside("f", "a", "a")}`, [0, 1]],
    "twins, one deleted": [inside("f", "a", "a"), inside("f", "a"), [-1, -1]],
    copied: [inside("f", "a"), inside("g", "a") + inside("f", "a"), [1]],
    "copied, and the original edited": [inside("f", "a"), inside("g", "a") + inside("f", "b"), [-1]],
    "named, moved and edited": [
      inside("f", 'a, { name: "n" }'),
      inside("f", "c") + inside("g", 'b, { name: "n" }'),
      [1],
    ],
    "given a name": [inside("f", "a"), inside("f", 'a, { name: "n" }'), [0]],
    "replaced by one of another name": [
      inside("f", 'a, { name: "n" }'),
      inside("f", 'b, { name: "m" }'),
      [-1],
    ],
  };
  for (const [title, [earlier, later, expected]] of Object.entries(CASES)) {
    it(title, () => {
      const [before, today] = [earlier, later].map((text) =>
        outline({ file: "/app/a.js", cwd: "/app", text }),
      );
      assert.deepEqual(
        before.map((call) => today.indexOf(findAgain(call, before, today))),
        expected,
      );
    });
  }
});

describe("a path in a log", () => {
  function finder(platform, roots, files) {
    const fold = (file) => (platform === path.win32 ? platform.normalize(file).toLowerCase() : file);
    const asked = [];
    const isFile = (file) => asked.push(file) && files.map(fold).includes(fold(file));
    return {
      asked,
      find: (logged) =>
        Object.values(findFile(logged, roots, { path: platform, isFile, realPath: String }) ?? {}),
    };
  }

  it("is the file itself, or a copy's by its tail, and never anything but a source file", () => {
    const { find } = finder(
      path.posix,
      ["/shop"],
      ["/shop/index.js", "/shop/src/app.ts", "/shop/.env", "/tmp/a.js"],
    );
    const EXPECTED = {
      "/shop/src/app.ts": ["/shop/src/app.ts", "path"],
      "/tmp/a.js": ["/tmp/a.js", "path"],
      "/srv/ci/src/app.ts": ["/shop/src/app.ts", "tail"],
      "C:\\ci\\src\\app.ts": ["/shop/src/app.ts", "tail"],
      "/app/index.js": ["/shop/index.js", "tail"],
      "/home/ci/shop/index.js": ["/shop/index.js", "tail"],
      "billing/index.js": ["/shop/index.js", "name"],
      "/shop/deleted/src/app.ts": [],
      "/srv/gone.ts": [],
      "/shop/.env": [],
      "command:x.ts": [],
    };
    assert.deepEqual(Object.keys(EXPECTED).map(find), Object.values(EXPECTED));
  });

  it("is in the workspace folder that it names, and in none if two could hold it", () => {
    const { find } = finder(path.posix, ["/w/api", "/w/web"], ["/w/api/src/a.ts", "/w/web/src/a.ts"]);
    assert.deepEqual(["/ci/web/src/a.ts", "/app/src/a.ts"].map(find), [["/w/web/src/a.ts", "tail"], []]);
  });

  it("is spelt on Windows as the editor spells it, and no share is looked at", () => {
    const { find, asked } = finder(path.win32, ["c:\\shop"], ["c:\\shop\\src\\app.ts", "d:\\tools\\a.js"]);
    const app = "c:\\shop\\src\\app.ts";
    const EXPECTED = {
      "C:\\shop\\src\\app.ts": [app, "path"],
      "C:/shop/src/app.ts": [app, "path"],
      "D:\\tools\\a.js": ["d:\\tools\\a.js", "path"],
      "D:\\ci\\src\\app.ts": [app, "tail"],
      "/srv/src/app.ts": [app, "tail"],
      "C:\\shop\\deleted\\src\\app.ts": [],
      "\\\\host\\share\\src\\app.ts": [app, "tail"],
    };
    assert.deepEqual(Object.keys(EXPECTED).map(find), Object.values(EXPECTED));
    assert.deepEqual(
      asked.filter((file) => file.startsWith("\\\\")),
      [],
    );
  });

  it("is shown from its workspace folder", () => {
    assert.deepEqual(
      [
        shortPath("c:\\shop\\src\\app.ts", ["c:\\shop"]),
        shortPath("/w/shop-old/src/jobs/app.ts", ["/w/shop"]),
        shortPath("/w/web/src/a.ts", ["/w/api", "/w/web"]),
      ],
      ["src/app.ts", "jobs/app.ts", "web/src/a.ts"],
    );
  });
});
