import assert from "node:assert/strict";
import { scratch } from "../support/files.js";
import { lint } from "../support/lint.js";

const post = (host) => `fetch("https://${host}.example/v1/chat/completions", { method: "POST", body })`;
const vendor = (name) => `export async function ${name}(body) {\n  return ${post(name)};\n}\n`;
const provider = (name) =>
  `export class ${name} implements Provider {\n  async answer(body) {\n    return ${post(name)};\n  }\n}\n`;
const inTurn = (head, call) =>
  `for (${head}) {\n  try {\n    return await ${call};\n  } catch (error) {\n    console.warn(error);\n  }\n}`;
const orElse = (first, second) => `try {\n  return await ${first};\n} catch (error) {\n  ${second}\n}`;
const caller = (body, above = "") =>
  `import { north } from "./file";\nimport { south } from "./south";\n${above}\nexport async function reply(body, order) {\n${body}\n}\n`;

/** The messages for the linted file, whose call `chain.ts` leads to. */
function messagesFor(chain, code = vendor("north"), files = {}) {
  const cwd = scratch({ "file.ts": code, "south.ts": vendor("south"), "chain.ts": chain, ...files });
  return lint(code, { cwd }).map(({ message }) => message);
}

const FALLBACKS = {
  "a catch that asks another model": [caller(orElse("north(body)", "return south(body);"))],
  "a catch whose last resort it is": [caller(orElse("south(body)", "return north(body);"))],
  "a catch that is only for a rate limit": [
    caller(orElse("north(body)", "if (/quota/.test(error.message)) return south(body);\nthrow error;")),
  ],
  "a catch that swallows, and another model after it": [
    caller(`${orElse("north(body)", "")}\nreturn south(body);`),
  ],
  "a promise's catch": [caller("return north(body).catch(() => south(body));")],
  "a loop over a table of vendors": [
    caller(
      inTurn("const key of order", "vendors[key].send(body)"),
      "const vendors = { n: { send: north }, s: { send: south } };\nexport const names = Object.keys(vendors);",
    ),
  ],
  "a loop over the entries of a table": [
    caller(inTurn("const [name, send] of Object.entries({ north, south })", "send(body)")),
  ],
  "a loop over a list that is built up": [
    caller(
      `const all = [];\nall.push({ on: true, go: () => north(body) }, { go: () => south(body) });\n${inTurn("const one of all.filter(({ on }) => on)", "one.go()")}`,
    ),
  ],
  "a helper that is given the list": [
    caller("return first([north, south], body);", 'import { first } from "./first";'),
    undefined,
    { "first.ts": `export async function first(all, body) {\n${inTurn("const one of all", "one(body)")}\n}` },
  ],
  "a helper that is given a function of the model": [
    caller(
      "return any((model) => north({ model }));",
      `async function any(ask) {\n${inTurn("const model of MODELS", "ask(model)")}\n}`,
    ),
  ],
  "a loop over provider classes": [
    `export async function reply(all: Provider[], body) {\n${inTurn("const one of all", "one.answer(body)")}\n}`,
    provider("North"),
  ],
  "a catch that asks a second provider": [
    `export async function reply(main, spare, body) {\n${orElse("main.answer(body)", "return spare.answer(body);")}\n}`,
    provider("North"),
  ],
  "a catch above a CommonJS module": [
    caller(orElse("north(body)", "return south(body);")),
    `${vendor("north").replace("export ", "")}module.exports = { north };`,
  ],
};

/** Each is reported, and its edit is automatic. */
const NO_CONFLICTS = {
  "a catch that gives canned data": caller(orElse("north(body)", "return DRAFT;")),
  "a catch that calls something else of the same name": caller(
    orElse("north(body)", 'await chat.north("It went wrong");'),
  ),
  "a loop over items that can be stopped": caller(
    "for (const item of order) {\n  try {\n    await north(item);\n    if (stopped) break;\n  } catch {}\n}",
  ),
  "an agent's turns, which go on after a tool fails": caller(
    "while (order.length) {\n  try {\n    const out = await north(order.shift());\n    if (out.done) break;\n  } catch {}\n}",
  ),
  "a catch that only reads the answer": caller(
    `const text = north(body);\n${orElse("south(body)", "if (text.trim()) throw error;")}`,
  ),
  "a prompt for another model after a 404": caller(
    orElse("north(body)", "if (error.status === 404) return north({ model: await prompt() });\nthrow error;"),
  ),
  "a function that starts over after such a prompt": caller(
    orElse(
      "north(body)",
      'if (!error.message.includes("does not exist")) throw error;\nsave(await prompt());\nreturn reply(body);',
    ),
  ),
  "such a prompt, where an empty answer is an error too": caller(
    "try {\n  const text = await north(body);\n  if (!text) throw new Error(EMPTY);\n  return text;\n} catch (error) {\n  if (error.status === 404) return north(await prompt());\n  throw error;\n}",
  ),
  "such a prompt, above code that turns errors into its own": caller(
    orElse(
      "ask(body)",
      "if (!(error instanceof NotFoundError)) throw error;\nawait prompt();\nreturn reply(body);",
    ),
    "const ask = (body) => north(body).then((r) => { throw r.missing ? new NotFoundError() : new Error(); });",
  ),
  "a route with a guard from another file": caller(
    "router.post(path, guard, () => north(body));",
    'const guard = require("./guard");\nnorth(warmUp);',
  ),
  "a callback beside an instance": caller(
    "watch(new Store(), () => north(body));",
    "class Store {}\nnorth();",
  ),
};

describe("the app's own fallback", () => {
  for (const [title, [chain, code, files]] of Object.entries(FALLBACKS)) {
    it(`protects: ${title}`, () => assert.deepEqual(messagesFor(chain, code, files), []));

    it(`holds the edit back, beside a retry and a bare call: ${title}`, () => {
      const others =
        'import { north, North } from "./file";\nwithRetry(north);\nnorth();\nnew North().answer();';
      assert.match(messagesFor(chain, code, { ...files, "a.ts": others })[0], /the fallback at \w+\.ts:\d/);
    });
  }

  for (const [title, chain] of Object.entries(NO_CONFLICTS))
    it(`is not ${title}`, () => {
      const [message] = messagesFor(chain, undefined, {
        "guard.js": "module.exports = (q, a, next) => next();",
      });
      assert.match(message, /Send it with `protectedFetch`\.$/);
    });

  for (const again of ["north(body)", "reply(body, order + 1)"])
    it(`is not a catch that calls ${again}, which is a retry`, () => {
      const chain = caller(orElse("north(body)", `return ${again};`), "north();");
      assert.match(messagesFor(chain)[0], /the retry at chain\.ts/);
    });

  it("does not protect a function that is also called out of its table", () => {
    const chain = caller(
      inTurn("const key of order", "vendors[key](body)"),
      "const vendors = { north, south };\nexport const once = (key) => vendors[key]();",
    );
    assert.equal(messagesFor(chain).length, 1);
  });
});
