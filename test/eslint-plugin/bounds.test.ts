// Code that is odd, large or deep must neither crash the plugin nor keep it busy.
import assert from "node:assert/strict";
import { lint, OPENAI, rulesBroken, SLEEP } from "../support/lint.js";
import { largeCode } from "./fuzz/large-code.js";

const ESPREE = { parser: null, file: "a.js" };
const CALL = "openai.embeddings.create({}, { maxRetries: 0 })";
const PERMANENT = "no-retry-on-permanent-error";
const times = (count, write, separator = "\n") =>
  Array.from({ length: count }, (_, n) => write(n)).join(separator);

/** A capped, jittered retry, whose only fault can be that it repeats a 401. */
function retry({ name = "ask", before = "", work = `return await ${CALL};`, caught = "", attempts = 3 }) {
  return `export async function ${name}() {
  ${before}
  for (let n = 0; n < ${attempts}; n++) {
    try {
      ${work}
    } catch (error) {
      ${caught}
      await sleep(Math.random() * 100);
    }
  }
}
`;
}

const broken = (...parts) => rulesBroken(OPENAI + SLEEP + parts.join("\n"), ESPREE);
/** The SDK's own retries are on, so the attempts are counted: the loop is played to its end. */
const STACKED = "return await openai.embeddings.create({});";

describe("odd code in a retry", () => {
  it("a function named like a method may be called bare", () => {
    for (const name of ["push", "test", "some", "includes", "match", "then", "trim", "isInstance"]) {
      const work = `const reply = await ${CALL}; ${name}("/next"); return reply;`;
      assert.deepEqual([name, ...broken(retry({ work }))], [name, PERMANENT]);
    }
  });

  const growing = {
    "a string that doubles": ['let log = "x";', "log += log;"],
    "a template that doubles": ['let log = "x";', "log = `${log}${log}`.toUpperCase();"],
    "an object that holds itself twice": ["let log = null;", "log = { a: log, b: log }; note(log);"],
    "a list that holds itself twice": ["let log = null;", "log = [log, log]; note(log);"],
    "a BigInt that squares": ["let log = 9n;", "log *= log; log = log + 1 + 1n / 0n;"],
    "built-ins that would throw": [
      'let log = "x";',
      'log = log.repeat(-1).padStart(2 ** 40) + (1).toFixed(500) + Array(2 ** 33).join("x");',
    ],
  };
  for (const [title, [before, caught]] of Object.entries(growing)) {
    it(`the attempts are still counted beside ${title}`, () => {
      const messages = lint(OPENAI + SLEEP + retry({ before, caught, work: STACKED, attempts: 31 }), ESPREE);
      assert.match(messages.find(({ rule }) => rule === "no-stacked-retries").message, /makes 31 attempts/);
    });
  }
});

describe("a value that is made from itself", () => {
  it("may be a cockatiel policy", () => {
    const code = `import { handleAll, retry, timeout, wrap } from "cockatiel";
let guarded = timeout(500);
guarded = wrap(guarded, retry(handleAll, { maxAttempts: 3 }));
guarded.execute(() => ${CALL});`;
    assert.ok(broken(code).includes(PERMANENT));
  });

  it("may be the error that a loop throws at its end", () => {
    const code = retry({ before: "let last;", caught: "last = last;" }).replace(/}\n$/, "throw last;\n}");
    assert.deepEqual(broken(code), [PERMANENT]);
  });
});

describe("very deep code", () => {
  const messagesFor = (shape, size) => lint(largeCode(shape, size), ESPREE).map(({ message }) => message);

  for (const shape of ["a sum as a URL", "choices in a request", "defaults in a request"]) {
    it(`is reported without an edit: ${shape}`, () => {
      const [message, ...others] = messagesFor(shape, 1500);
      assert.match(message, /No edit is offered, because the file has code nested more than 200 levels deep/);
      assert.deepEqual(others, []);
    });
  }

  it("is not searched for protection, so its call is not reported", () => {
    assert.equal(messagesFor("tries round a call", 50).length, 1);
    assert.deepEqual(messagesFor("tries round a call", 500), []);
    assert.deepEqual(messagesFor("loops round a call", 500), []);
  });
});

describe("a pattern in a guard", () => {
  const retriesOnly = (pattern) =>
    broken(retry({ caught: `if (!${pattern}.test(error.message)) throw error;` }));
  const stopsAt = (pattern) => broken(retry({ caught: `if (${pattern}.test(error.message)) throw error;` }));

  it("decides whether a 401 is repeated", () => {
    assert.deepEqual(retriesOnly("/429|rate.?limit/i"), []);
    assert.deepEqual(retriesOnly("/^(429|401)\\b/"), [PERMANENT]);
    assert.deepEqual(stopsAt("/\\b40(0|1|3)\\b/"), []);
    assert.deepEqual(stopsAt("/quota|billing/"), [PERMANENT]);
  });

  it("lets a 400 through if it stops only one kind of them", () => {
    assert.deepEqual(stopsAt("/\\b40[13]\\b|too many tokens/"), [PERMANENT]);
    assert.deepEqual(stopsAt("/status 40[013]/"), []);
  });

  it("is read with its `u` or `v` flag", () => {
    assert.deepEqual(retriesOnly("/[\\u{30}-\\u{39}]{3}/u"), [PERMANENT]);
    assert.deepEqual(retriesOnly("/[\\u{1F600}-\\u{1F64F}]/u"), []);
    assert.deepEqual(retriesOnly("/^[[0-9]--[5-9]]/v"), [PERMANENT]);
    assert.deepEqual(retriesOnly("/[\\q{busy|slow}--\\q{slow}]/v"), []);
  });

  it("is never run by the JavaScript engine", () => {
    const { exec } = RegExp.prototype;
    const run = new Set();
    RegExp.prototype.exec = function (text) {
      run.add(this.source);
      return exec.call(this, text);
    };
    try {
      assert.deepEqual(stopsAt("/(.*)*(.*)*!/"), [PERMANENT]);
    } finally {
      RegExp.prototype.exec = exec;
    }
    assert.ok(run.size > 0 && !run.has("(.*)*(.*)*!"));
  });

  const parsed = {
    "after a prefix":
      "const found = error.message.match(/status (\\d+)/); const status = found && Number(found[1]);",
    "at the start": "const status = Number(error.message.match(/^\\d{3}/)?.[0]);",
    "by name": "const status = +error.message.match(/code=(?<code>\\w+)/)?.groups.code;",
  };
  for (const [title, parse] of Object.entries(parsed)) {
    it(`may take the status out of the message, ${title}`, () => {
      assert.deepEqual(
        broken(retry({ caught: `${parse} if (status >= 400 && status < 429) throw error;` })),
        [],
      );
    });
  }

  it("may take out only the statuses to retry", () => {
    const caught = "const status = error.message.match(/HTTP (429|503)/)?.[1]; if (!status) throw error;";
    assert.deepEqual(broken(retry({ caught })), []);
    assert.deepEqual(broken(retry({ caught: "if (error.message.match(/429/) === null) throw error;" })), []);
  });

  it("is no guard where it only takes out a wait", () => {
    const caught = "const hint = error.message.match(/again in (\\d+)s/); if (hint) await sleep(hint[1]);";
    assert.deepEqual(broken(retry({ caught })), [PERMANENT]);
  });
});

describe("a retry that is too complex to play", () => {
  const tangle = `${"if (error.odd) {".repeat(150)}${"}".repeat(150)}`;

  it("is not reported, and neither is its call", () => {
    assert.deepEqual(broken(retry({ caught: tangle })), []);
    assert.deepEqual(
      broken(
        `export async function ask() { try { return await ${CALL}; } catch (error) { ${tangle} return ask(); } }`,
      ),
      [],
    );
  });

  it("may be protecting a stream whose errors reach no catch", () => {
    const work = "return await streamText({ model, prompt });";
    assert.deepEqual(broken('import { streamText } from "ai";', retry({ work, caught: tangle })), []);
  });

  it("leaves the file's other retries to be judged", () => {
    assert.deepEqual(broken(retry({ caught: tangle }), retry({ name: "other" })), [PERMANENT]);
  });

  it("is any retry once the file's budget is spent", () => {
    // Each `finally` is played once for every way into it, so a few lines take thousands of steps.
    const costly = times(7, () => "try { if (error.odd) continue; } finally {") + "}".repeat(7);
    const found = broken(
      times(150, (n) => retry({ name: `ask${n}`, caught: costly.replaceAll("error.odd", "odd") })),
    );
    assert.deepEqual(new Set(found), new Set([PERMANENT]));
    assert.ok(found.length < 150, `${found.length} were played`);
  });
});

describe("the order of the calls does not matter", () => {
  /** The calls that are reported, which must be the same in either order. */
  function reported(head, calls) {
    const [forwards, backwards] = [calls, calls.toReversed()].map((ordered) => {
      const code = [OPENAI + head, ...ordered].join("\n");
      return lint(code, ESPREE)
        .map(({ line }) => code.split("\n")[line - 1])
        .sort();
    });
    assert.deepEqual(forwards, backwards);
    return forwards;
  }

  it("on a chain of aliases", () => {
    const head = `const a0 = openai;\n${times(30, (n) => `const a${n + 1} = a${n};`)}`;
    const through = (n) => `a${n}.embeddings.create({});`;
    for (const far of [20, 24, 30])
      assert.deepEqual(reported(head, [through(far), through(12)]), [through(12)]);
  });

  it("on aliases of each other", () => {
    const head = "let a = openai, b;\nexport function swap() { b = a; a = b; }";
    const calls = ["a.embeddings.create({});", "b.embeddings.create({});"];
    assert.deepEqual(reported(head, calls), calls);
  });

  it("on a chain of callers", () => {
    const head = times(40, (n) => `function f${n + 1}() { f${n}(); ${n === 24 ? "near();" : ""} }`);
    const [far, near] = ["f0", "near"].map((name) => `function ${name}() { openai.embeddings.create({}); }`);
    assert.deepEqual(reported(head, [far, near]), [far, near]);
  });

  it("on functions that call each other", () => {
    const calls = [
      "function a() { b(); openai.embeddings.create({}); }",
      "function b() { a(); openai.embeddings.create({}); }",
    ];
    assert.deepEqual(reported("", [...calls, "a();"]), calls);
  });

  it("on a chain of helpers under two retries", () => {
    const head = `${SLEEP}const h0 = () => fetch("/items");\n${times(6, (n) => `const h${n + 1} = () => h${n}();`)}`;
    const [far, near] = [5, 3].map((n) =>
      retry({
        name: `ask${n}`,
        work: `const reply = await h${n}(); if (reply.ok) return reply; throw reply;`,
      }).replaceAll("\n", " "),
    );
    assert.deepEqual(reported(head, [far, near]), [near]);
  });
});
