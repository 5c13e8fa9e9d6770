import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { makeChanges, takeBack } from "../../extension/protect/bulk-edit.js";
import { scratch, writeFiles } from "../support/files.js";

const POLICY = "export const llm = policy();\n";
const BARE = "call();\n";
const PROTECTED = 'import { llm } from "./llm-policy.js";\nllm.run(call);\n';
const CHANGED = "it has changed meanwhile";
const UNTOUCHED = { "a.js": BARE, "b.js": BARE };

/** A project with a plan for a.js and b.js, and an editor in which `open` opens a file. */
function project(files = {}) {
  const folder = scratch({ ...UNTOUCHED, ...files });
  const at = (name) => path.join(folder, name);
  const read = (name) => fs.readFileSync(at(name), "utf8");
  const documents = new Map();
  const editor = { openFileAt: (file) => documents.get(file), onFile() {} };
  const changes = [
    { file: at("llm-policy.js"), text: POLICY },
    ...["a.js", "b.js"].map((name) => ({ file: at(name), before: BARE, text: PROTECTED })),
  ];
  function open(name, text = read(name)) {
    const document = {
      text,
      isDirty: text !== read(name),
      replace: async (next) => void Object.assign(document, { text: next, isDirty: true }),
      async save() {
        document.isDirty = false;
        fs.writeFileSync(at(name), document.text);
      },
    };
    return documents.set(at(name), document).get(at(name));
  }
  const named = ({ file, reason }) => [path.basename(file), reason];
  let steps;
  return {
    ...{ folder, at, read, editor, changes, open },
    disk: () => Object.fromEntries(fs.readdirSync(folder).map((name) => [name, read(name)])),
    async make() {
      const made = await makeChanges(editor, changes);
      ({ steps } = made);
      return {
        changed: steps.map(({ file }) => path.basename(file)),
        unsaved: made.unsaved.map((file) => path.basename(file)),
        failure: made.failure && named(made.failure),
      };
    },
    async undo(...others) {
      const { obstacles, kept } = await takeBack(editor, steps, others.map(at));
      return obstacles.length ? { refused: obstacles.map(named) } : kept.map(named);
    },
  };
}

describe("making a bulk edit", () => {
  it("keeps a closed file's byte order mark and mode, there and back", async () => {
    const { at, read, make, undo, disk } = project({ "a.js": `\uFEFF${BARE}` });
    fs.chmodSync(at("a.js"), 0o755);
    const { mode } = fs.statSync(at("a.js"));
    await make();
    assert.equal(read("a.js"), `\uFEFF${PROTECTED}`);
    assert.deepEqual(await undo(), []);
    assert.deepEqual(
      [disk(), fs.statSync(at("a.js")).mode],
      [{ ...UNTOUCHED, "a.js": `\uFEFF${BARE}` }, mode],
    );
  });

  it("writes through a link", async () => {
    const { at, read, make } = project({ "real.js": BARE });
    fs.rmSync(at("a.js"));
    fs.symlinkSync(at("real.js"), at("a.js"));
    await make();
    assert.deepEqual([read("real.js"), fs.lstatSync(at("a.js")).isSymbolicLink()], [PROTECTED, true]);
  });

  it("edits a file in the editor only if it has unsaved changes, since a save would run the editor's save actions", async () => {
    const { read, open, make, undo } = project({ "b.js": "older();\n" });
    const documents = [open("a.js"), open("b.js", BARE)];
    const texts = () => [...documents.map(({ text }) => text), read("a.js"), read("b.js")];
    assert.deepEqual((await make()).unsaved, ["b.js"]);
    assert.deepEqual(texts(), [BARE, PROTECTED, PROTECTED, "older();\n"]);
    assert.deepEqual(await undo(), []);
    assert.deepEqual(texts(), [BARE, BARE, BARE, "older();\n"]);
  });

  it("takes a file whose line ends the editor has evened out", async () => {
    const { read, open, make } = project({ "a.js": BARE.replace("\n", "\r\n") });
    Object.assign(open("a.js"), { text: BARE });
    assert.deepEqual([(await make()).failure, read("a.js")], [undefined, PROTECTED]);
  });

  const STALE = {
    "on the disk": ({ folder }) => writeFiles(folder, { "b.js": "mine();\n" }),
    "behind an open editor": ({ folder, open }) =>
      open("b.js") && writeFiles(folder, { "b.js": "mine();\n" }),
    "in the editor": ({ open }) => open("b.js", "mine();\n"),
  };
  for (const [where, change] of Object.entries(STALE)) {
    it(`changes nothing if a file has changed ${where} since the plan`, async () => {
      const app = project();
      change(app);
      const before = app.disk();
      assert.deepEqual(await app.make(), { changed: [], unsaved: [], failure: ["b.js", CHANGED] });
      assert.deepEqual(app.disk(), before);
    });

    it(`stops at a file that changes ${where} half-way, and can undo the rest`, async () => {
      const app = project();
      app.editor.onFile = (done) => done === 2 && change(app);
      const changed = ["llm-policy.js", "a.js"];
      assert.deepEqual(await app.make(), { changed, unsaved: [], failure: ["b.js", CHANGED] });
      assert.notEqual(app.read("b.js"), PROTECTED);
      assert.deepEqual([await app.undo(), app.read("a.js")], [[], BARE]);
    });
  }

  it("writes no import of a policy that could not be created", async () => {
    const { at, changes, make, disk } = project();
    changes[0].file = at("gone/llm-policy.js");
    assert.match((await make()).failure.join(), /^llm-policy\.js,ENOENT/);
    assert.deepEqual(disk(), UNTOUCHED);
  });

  it("does not pass over a file's permissions", async () => {
    const { at, read, make } = project();
    fs.chmodSync(at("b.js"), 0o444);
    assert.match((await make()).failure.join(), /^b\.js,.*read-only/);
    assert.equal(read("b.js"), BARE);
  });
});

describe("undoing a bulk edit", () => {
  it("changes nothing while a file has changed since, which may rely on the others' edits", async () => {
    const { folder, make, undo, disk } = project();
    await make();
    writeFiles(folder, { "b.js": `${PROTECTED}mine();\n` });
    const before = disk();
    assert.deepEqual([await undo(), disk()], [{ refused: [["b.js", CHANGED]] }, before]);
    writeFiles(folder, { "b.js": PROTECTED });
    assert.deepEqual([await undo(), disk()], [[], UNTOUCHED]);
  });

  it("changes nothing while a file has changed in the editor alone", async () => {
    const { open, make, undo } = project();
    await make();
    const document = open("b.js", "mine();\n");
    assert.deepEqual([await undo(), document.text], [{ refused: [["b.js", CHANGED]] }, "mine();\n"]);
  });

  it("keeps the policy for an import that does not name it", async () => {
    const { make, undo } = project({
      "package.json": { imports: { "#llm": "./llm-policy.js" } },
      "c.js": 'import { llm } from "#llm";\n',
    });
    await make();
    assert.deepEqual(await undo("c.js"), [["llm-policy.js", "c.js imports it"]]);
  });

  it("keeps the policy for another file that has come to import it, even unsaved or by an alias", async () => {
    const { open, make, undo } = project({ "c.js": BARE });
    await make();
    open("c.js", 'import { llm } from "@/llm-policy";\n');
    assert.deepEqual(await undo("c.js"), [["llm-policy.js", "c.js imports it"]]);
  });

  it("takes another package's policy for no import of this one", async () => {
    const { make, undo } = project({
      "api/package.json": {},
      "api/c.js": `${PROTECTED}import "@/llm-policy";`,
    });
    await make();
    assert.deepEqual(await undo("api/c.js"), []);
  });

  it("keeps a policy that has been edited", async () => {
    const { folder, make, undo, disk } = project();
    await make();
    writeFiles(folder, { "llm-policy.js": "mine();\n" });
    assert.deepEqual(await undo(), [["llm-policy.js", CHANGED]]);
    assert.deepEqual(disk(), { ...UNTOUCHED, "llm-policy.js": "mine();\n" });
  });

  it("saves a file that Ctrl+Z has already put back", async () => {
    const { open, make, undo, disk } = project();
    await make();
    const document = open("a.js");
    await document.replace(BARE);
    assert.deepEqual([await undo(), disk()], [[], UNTOUCHED]);
  });
});
