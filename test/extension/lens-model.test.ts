// Random edits, saves, undos, outside changes, reloads and runs, on real files, against a model that knows the truth.
import fc from "fast-check";
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LogModel } from "../../report/index.js";
import { callIndex, modelOf } from "../support/editor.js";
import { scratch } from "../support/files.js";
import { runRecords } from "../support/logs.js";

const COLUMN = "  await llm.".length + 1;
/** A file's times come from a clock that may be a tick behind. */
const TICK_MS = 12;

/** Every call has the same column and few lines lie between them, so that one often lands where another was. */
function render({ padding, functions }) {
  const lines = Array(padding).fill("");
  const callsByLine = new Map();
  for (const { name, calls } of functions) {
    lines.push(`async function ${name}() {`);
    for (const call of calls) {
      callsByLine.set(lines.length, { ...call, inside: name });
      lines.push(
        `  await llm.run(() => ask("${call.prompt}")${call.name ? `, { name: "${call.name}" }` : ""});`,
      );
    }
    lines.push("}");
  }
  return { text: `${lines.join("\n")}\n`, callsByLine };
}

const itemOf = (list, number) => list[number % list.length];

/**
 * Each changes a copy of the source. A call with no name is either moved or rewritten, and never both: then neither
 * its place nor its code is left to know it by. Renaming its function moves it.
 */
const EDITS = {
  pad: (source, { a }) => (source.padding = a % 7),
  reorder: ({ functions }, { a, b }) =>
    functions.splice(b % functions.length, 0, ...functions.splice(a % functions.length, 1)),
  rename({ functions }, { a, fresh }) {
    const fn = itemOf(functions, a);
    if (fn.calls.every(({ name, isRewritable }) => name || !isRewritable)) fn.name = `f${fresh}`;
  },
  add: ({ functions }, { a, b, fresh }) =>
    functions.splice(a % functions.length, 0, { name: `f${fresh}`, calls: [newCall(fresh, b)] }),
  remove: ({ functions }, { a, b }) => itemOf(functions, a).calls.splice(b % 2, 1),
  rewrite({ functions }, { a, b, fresh }) {
    const call = itemOf(itemOf(functions, a).calls, b);
    if (call?.name || call?.isRewritable) call.prompt = `p${fresh}`;
  },
  move({ functions }, { a, b }) {
    const { calls } = itemOf(functions, a);
    if (calls[0]?.name || calls[0]?.isRewritable === false) itemOf(functions, b).calls.push(calls.shift());
  },
  copy({ functions }, { a, b, fresh }) {
    const [call] = itemOf(functions, a).calls;
    if (call && !call.name) itemOf(functions, b).calls.unshift({ ...call, id: fresh, isRewritable: false });
  },
};

function newCall(id, kind) {
  return { id, prompt: `p${id}`, name: kind % 3 === 0 ? `n${id}` : undefined, isRewritable: kind % 3 === 1 };
}

class World {
  folder = scratch();
  file = path.join(this.folder, "app.js");
  open = new Map();
  model = new LogModel();
  /** The call that made each run. */
  truth = new Map();
  processes = [];
  fresh = 10;
  undos = [];
  buffer = {
    padding: 0,
    functions: [0, 1, 2, 4].map((id) => ({ name: `f${id}`, calls: [newCall(id, id)] })),
  };

  constructor() {
    this.write(this.buffer);
  }

  write(source) {
    this.disk = source;
    fs.writeFileSync(this.file, render(source).text);
  }

  edited(source, { edit, a, b }) {
    const copy = structuredClone(source);
    EDITS[edit](copy, { a, b, fresh: this.fresh++ });
    return copy;
  }

  type(step) {
    this.undos.push(this.buffer);
    this.buffer = this.edited(this.buffer, step);
  }

  undo() {
    this.buffer = this.undos.pop() ?? this.buffer;
  }

  save() {
    this.write(this.buffer);
  }

  revert() {
    this.undos.push(this.buffer);
    this.buffer = this.disk;
  }

  pull(step) {
    this.write(this.edited(this.disk, step));
    this.revert();
  }

  /** A process runs plain JavaScript, or what a compiler has made of it, or is on an engine that gives no hash. */
  async start({ a }) {
    await sleep(TICK_MS);
    const stamp = { host: os.hostname(), pid: this.fresh++, startedAt: Date.now() };
    this.processes.push({
      stamp,
      kind: itemOf(["plain", "compiled", "compiled", "no hash"], a),
      loaded: this.disk,
    });
    await sleep(TICK_MS);
  }

  /** The file is changed and put back, with a process started in between, before the editor has looked. */
  async stash(step) {
    const { disk } = this;
    this.write(this.edited(disk, step));
    await this.start(step);
    this.write(disk);
  }

  async hotReload({ a }) {
    const process = itemOf(this.processes, a);
    if (process.kind !== "no hash") process.loaded = this.disk;
    await sleep(TICK_MS);
  }

  run({ a, b }) {
    const { stamp, kind, loaded } = itemOf(this.processes, a);
    const { text, callsByLine } = render(loaded);
    if (!callsByLine.size) return;
    const [line, call] = itemOf([...callsByLine], b);
    const hash = createHash("sha256")
      .update(kind === "plain" ? text : `compiled ${text}`)
      .digest("hex");
    const site = {
      file: this.file,
      line: line + 1,
      column: COLUMN,
      script: kind === "no hash" ? undefined : hash.slice(0, 12),
    };
    const id = `run-${this.fresh++}`;
    this.truth.set(id, call);
    modelOf(runRecords(id, { at: Date.now(), site, process: stamp, name: call.name }), this.model);
  }

  reload() {
    this.index = callIndex([this.folder], { open: this.open, stored: this.stored });
  }

  /** Gives how many runs have a call that is still there, and how many of those have a lens. */
  async check() {
    const { text, callsByLine } = render(this.buffer);
    this.open.set(this.file, text);
    await this.index.sources.historyOf(this.file);
    await this.index.update(this.model.runs);
    this.stored = structuredClone(this.index.memory.takeNews()) ?? this.stored;
    const counts = { possible: 0, shown: 0 };
    for (const run of this.model.runs) {
      const made = this.truth.get(run.id);
      const isThere = [...callsByLine.values()].some(({ id }) => id === made.id);
      const { place } = this.index.of(run);
      counts.possible += Number(isThere);
      if (!place) continue;
      counts.shown += Number(isThere);
      const under = callsByLine.get(place.line);
      // An exact copy cannot be told from its original. Nor can a call that replaces it be told from a rewrite.
      const isRight =
        under.id === made.id || under.prompt === made.prompt || (!isThere && under.inside === made.inside);
      assert.ok(isRight, `${JSON.stringify(made)} is counted on line ${place.line + 1} of\n${text}`);
    }
    return counts;
  }
}

const ACTIONS =
  "type type type type undo save save revert pull start stash hotReload run run run run reload".split(" ");
const aStep = fc.record({
  action: fc.constantFrom(...ACTIONS),
  edit: fc.constantFrom("pad", ...Object.keys(EDITS)),
  a: fc.nat(41),
  b: fc.nat(41),
});

describe("the lens, in a seeded model", function () {
  this.timeout(600_000);

  it("never puts a count on the wrong call, and has one for most runs", async () => {
    const total = { possible: 0, shown: 0 };
    await fc.assert(
      fc.asyncProperty(fc.array(aStep, { minLength: 30, maxLength: 30 }), async (steps) => {
        const world = new World();
        world.reload();
        for (const step of [{ action: "start", a: steps[0].a }, ...steps]) {
          await world[step.action](step);
          const { possible, shown } = await world.check();
          total.possible += possible;
          total.shown += shown;
        }
      }),
      {
        seed: Number(process.env.LENS_SEED ?? 17),
        numRuns: Number(process.env.LENS_RUNS ?? 30),
        endOnFailure: true,
      },
    );
    if (process.env.LENS_RUNS) console.log(total);
    assert.ok(total.shown > 0.6 * total.possible, JSON.stringify(total));
  });
});
