import assert from "node:assert/strict";
import { scratch } from "../../support/files.js";
import { applySuggestion, lint, SLEEP } from "../../support/lint.js";

const CALL = "api.embeddings.create({ model, input: text })";
const WAIT = "await sleep(Math.random());";
const program = (body) =>
  `import OpenAI from "openai";\nimport pRetry from "p-retry";\n${SLEEP}const api = new OpenAI({ maxRetries: 0 });\nexport async function f(model, text, work, url) {\n  ${body}\n}\n`;
const loop = (caught, { before = "", top = "", work = CALL, after = "" } = {}) =>
  program(
    `let out;\n  ${before}\n  for (let n = 0; n < 3; n++) {\n    ${top}\n    try {\n      out = await ${work};\n      break;\n    } catch (error) {\n      ${caught}\n    }\n  }\n  ${after}\n  return out;`,
  );
const library = (callback, options = "") =>
  program(`return pRetry(${callback}, { randomize: true${options} });`);

function guardOf(code, version = "7.0.0") {
  const cwd = scratch({ "package.json": { dependencies: { "p-retry": version } } });
  const { message, suggestions = [] } = lint(code, { cwd }).find(
    ({ rule }) => rule === "no-retry-on-permanent-error",
  );
  const [suggestion] = suggestions.filter(({ desc }) => desc.startsWith("Stop"));
  return {
    message,
    check: /\(check that (.*)\)/.exec(suggestion?.desc)?.[1],
    fixed: suggestion && applySuggestion(code, suggestion),
  };
}

const AUTOMATIC = {
  "sees that a helper only builds the prompt": [
    loop(WAIT, {
      before: "const build = (word) => [word].join();",
      work: CALL.replace("text", "build(text)"),
    }),
    /isPermanent\(error\)\) break/,
  ],
  "follows a report and a translation": [
    loop(`report(error);\n if (error.code === "quota") throw new PlanError();\n ${WAIT}`, {
      before: "const report = (what) => console.error(new Date(), what);",
    }),
    /PlanError\(\);\s+if \(isPermanent\(error\)\) break;\s+await sleep/,
  ],
  "follows what records the failure without reading it": [
    loop(`failed = true;\n console.error("It failed");\n ${WAIT}`, { before: "let failed;" }),
    /failed"\);\s+if \(isPermanent/,
  ],
  "skips a log where the cap throws the failure": [
    loop(`if (n === 2) throw error;\n console.warn(error.message);\n ${WAIT}`),
    /if \(n === 2 \|\| isPermanent\(error\)\) throw error/,
  ],
  "joins a cap that is an else": [
    loop(`if (n < 2) console.warn(error);\n else throw error;\n ${WAIT}`),
    /if \(n < 2 && !isPermanent\(error\)\) console/,
  ],
  "stands ahead of a wait that the last attempt leaves out": [
    loop(`errors.push(error);\n if (n < 2) ${WAIT}`, {
      before: "const errors = [];",
      after: "if (!out) throw errors[0];",
    }),
    /push\(error\);\s+if \(isPermanent\(error\)\) break;/,
  ],
  "reads the helper that sends the request": [
    loop(WAIT, {
      before: `async function send() {\n const reply = await ${CALL};\n return reply.data;\n }`,
      work: "send()",
    }),
    /isPermanent\(error\)\) break/,
  ],
  "goes into the branch for a failing response": [
    program(
      `for (let n = 0; n < 3; n++) {\n const r = await fetch(url);\n if (!r.ok) {\n if (n === 2) throw new Error(await r.text());\n ${WAIT}\n continue;\n }\n return r.json();\n }`,
    ),
    /if \(n === 2 \|\| isPermanent\(r\)\)/,
  ],
  "joins a cap that has a name": [
    loop(`const canRetry = n < 2;\n if (!canRetry) throw error;\n ${WAIT}`),
    /if \(!canRetry \|\| isPermanent\(error\)\) throw error/,
  ],
  "joins a cap that follows the wait": [
    loop(`const { message } = error;\n ${WAIT}\n if (n === 2) throw new Error(message);`),
    /if \(n === 2 \|\| isPermanent\(error\)\) throw new Error\(message\)/,
  ],
  "does not take a deadline for the cap": [
    loop(`if (Date.now() > url) throw new Error("Late");\n if (n === 2) throw error;\n ${WAIT}`),
    /"Late"\);\s+if \(n === 2 \|\| isPermanent\(error\)\) throw error/,
  ],
  "still retries an attempt that its own signal aborts": [
    loop(WAIT, { work: CALL.replace("})", "}, { signal: AbortSignal.timeout(100) })") }),
    /isPermanent\(error\) && classify\(error\)\.kind !== "aborted"/,
  ],
  "joins a response's test that counts too": [
    program(
      `for (let n = 0; n < 3; n++) {\n const r = await fetch(url);\n if (!r.ok && n < 2) {\n ${WAIT}\n continue;\n }\n return r;\n }`,
    ),
    /if \(!r\.ok && n < 2 && !isPermanent\(r\)\)/,
  ],
  "is p-retry's predicate": [
    library(`() => ${CALL}`),
    /shouldRetry: \(failure\) => !isPermanent\(failure\) \}/,
  ],
  "is the hook that p-retry 4 has": [
    library(`() => ${CALL}`),
    /onFailedAttempt: \(error\) => \{ if \(isPermanent\(error\)\) throw error; \}/,
    "4.6.2",
  ],
};

/** Where the last attempt is told from the rest in a way that the guard cannot copy. */
const THROWS = {
  "the cap is for one status alone": loop(`if (error.status === 429 && n === 2) return [];\n ${WAIT}`),
  "the cap holds only under an option": loop(
    `const isLast = n === 2 && url;\n if (isLast) return [];\n ${WAIT}`,
  ),
  "the last attempt goes on to the next item": loop(`if (n === 2) continue items;\n ${WAIT}`, {
    before: "items: for (const item of url)",
  }),
  "the loop's top tests the count": loop(WAIT, { top: "if (n === 2) return [];" }),
  "the loop has no end": loop(WAIT).replace("n < 3", ""),
  "the cap is inside another test": loop(
    `if (error instanceof Error) {\n if (n === 2) throw error;\n }\n ${WAIT}`,
  ),
  "the last attempt sets a flag": loop(`if (n === 2) out = "failed";\n ${WAIT}`),
  "failures are counted for the code after the loop": loop(`failures++;\n ${WAIT}`, {
    before: "let failures = 0;",
    after: "out = { ok: failures < 3 };",
  }),
};

const withKey = (key, before) =>
  loop(WAIT, { before, work: CALL.replace("})", `}, { headers: { key: ${key} } })`) });
const TURN = "let turn = 0;\n";

/** Ways to send another key each time, most of them under a name that sounds harmless. */
const ROTATIONS = {
  ...Object.fromEntries(
    ["get", "text", "isNext", "log", "at", "slice", "nextDelay"].map((name) => [
      `a method called ${name}`,
      withKey(`ring.${name}()`, `${TURN} const ring = { ${name}: () => url[turn++] };`),
    ]),
  ),
  "a method of a parameter": withKey("url.get()"),
  "a method of a file that cannot be read": `import { ring } from "./ring";\n${withKey("ring.slice()")}`,
  "a getter": withKey("ring.key", `${TURN} const ring = { get key() { return url[turn++]; } };`),
  "a callback that is named": withKey("[1].map(take).join()", `${TURN} const take = () => url[turn++];`),
  "the clock": withKey("url[Date.now() % 2]"),
  "a timer": withKey("token", "let token;\n setInterval(() => (token = url.token), 10);"),
  "the client's own callback": loop(WAIT).replace("{ maxRetries", "{ apiKey: () => keys.shift(), maxRetries"),
  "a second call of the helper": loop(WAIT, {
    before: `const send = (model) => ${CALL};`,
    work: '(n ? send("small") : send("large"))',
  }),
  "a list that a helper reads": loop(`seen.push(1);\n ${WAIT}`, {
    before: `const seen = [];\n const send = () => ${CALL.replace("text", "url[seen.length]")};`,
    work: "send()",
  }),
  "a logger": loop(`logger.warn(error);\n ${WAIT}`, {
    before: "const logger = { warn: () => url.shift() };",
  }),
  "a wait": loop("await pause(Math.random());", {
    before: "const pause = (ms) => { url.shift(); return sleep(ms); };",
  }),
  "an interceptor": `import axios from "axios";\naxios.interceptors.request.use(sign);\n${loop(WAIT, { work: "axios.get(url)" })}`,
};

const SUGGESTED = {
  "the error is stored after the wait": [
    loop(`${WAIT}\n last = new Error("Attempt " + n);`, {
      before: "let last;",
      after: "if (!out) throw last;",
    }),
    /line \d+ need not run/,
  ],
  "the cap is silent, and the log follows it": [
    loop(`if (n === 2) return null;\n console.warn(error);\n ${WAIT}`),
    /line \d+ need not run/,
  ],
  "a translation follows the cap": [
    loop(`if (n === 2) throw error;\n if (error.code === "quota") throw new PlanError();\n ${WAIT}`),
    /line \d+ need not run/,
  ],
  "the count is read after a cap that breaks": [
    loop(`if (++failures === 3) break;\n ${WAIT}`, {
      before: "let failures = 0;",
      after: "out = failures < 3;",
    }),
    /line \d+ need not see the count run out/,
  ],
  "a helper hands out another client each time": [
    loop(WAIT, {
      before: "let turn = 0;\n const another = () => [api, api][turn++ % 2];",
      work: CALL.replace("api", "another()"),
    }),
    /being different/,
  ],
  "the model is drawn by chance": [
    loop(WAIT, { top: "const model = Math.random() < 0.5 ? 'a' : 'b';" }),
    /being different/,
  ],
  "other work shares the try": [loop(WAIT, { work: `${CALL};\n await pages.get(out)` }), /being different/],
  "the notice of a retry is the only report": [
    loop(`if (n < 2) {\n console.error("Retrying", error);\n ${WAIT}\n }`),
    /need not run/,
  ],
  "a library's hook translates the last failure": [
    library(
      `() => ${CALL}`,
      ", onFailedAttempt: ({ retriesLeft }) => { if (!retriesLeft) throw new AppError(); }",
    ),
    /last attempt/,
  ],
  "the catch calls something unknown": [loop(`await tidyUp();\n ${WAIT}`), /`tidyUp` does not mend/],
  "a report may do more than report": [
    loop(`pool.reportFailure(api);\n ${WAIT}`),
    /`pool.reportFailure` does not mend/,
  ],
  "something follows the wait": [loop(`${WAIT}\n metrics.increment("failed");`), /line \d+ need not run/],
  "a switch translates some failures": [
    loop(`switch (error.status) {\n case 400: throw new TypeError();\n default: ${WAIT}\n }`),
    /line \d+ need not run/,
  ],
  "the request has the attempt's number": [
    loop(WAIT, { work: CALL.replace("text", "text + n") }),
    /being different/,
  ],
  "the loop changes the request": [loop(WAIT, { top: "if (out) text = text.slice(9);" }), /being different/],
  "each attempt gets a token": [loop(WAIT, { top: "const token = await vault.read();" }), /being different/],
  "a recursion changes the request": [
    program(
      `try {\n return await ${CALL};\n } catch (error) {\n if (!url) throw error;\n ${WAIT}\n return f("small", text, work, url - 1);\n }`,
    ),
    /being different/,
  ],
  "the work is passed in": [loop(WAIT, { work: "work()" }), /no function that is passed in mends/],
  "a library's callback reads the attempt's number": [
    library(`(n) => ${CALL.replace("text", "text + n")}`),
    /being different/,
  ],
  "a library's callback repairs": [
    library(
      `async () => { try { return await ${CALL}; } catch (error) { await api.signIn(); throw error; } }`,
    ),
    /being different/,
  ],
  "a library's hook may repair": [
    library(`() => ${CALL}`, ", ...{ onFailedAttempt: () => api.signIn() }"),
    /`onFailedAttempt` does not mend/,
  ],
  "the release of p-retry is unknown": [library(`() => ${CALL}`), /release 6\.2 or later/, "latest"],
};

const REFUSED = {
  "renews the token after a 401": loop(`if (error.status === 401) await refreshToken();\n ${WAIT}`),
  "changes the request": loop(`model = "small";\n ${WAIT}`),
  "changes it with Object.assign": loop(`Object.assign(text, url);\n ${WAIT}`),
  "renews the token every time": loop(`await refreshToken();\n ${WAIT}`),
};

describe("the guard against permanent errors", () => {
  for (const [title, [code, edited, version]] of Object.entries(AUTOMATIC)) {
    it(`is automatic, and ${title}`, () => {
      const { check, fixed } = guardOf(code, version);
      assert.match(fixed, edited);
      assert.equal(check, undefined);
    });
  }

  for (const [title, code] of Object.entries(THROWS)) {
    it(`is a suggestion, and throws, where ${title}`, () => {
      const { check, fixed } = guardOf(code);
      assert.match(fixed, /if \(isPermanent\(error\)\) throw error/);
      assert.match(check, /callers expect a permanent failure to be thrown/);
    });
  }

  for (const [title, [code, check, version]] of Object.entries(SUGGESTED))
    it(`is a suggestion where ${title}`, () => assert.match(guardOf(code, version).check, check));

  for (const [title, code] of Object.entries(ROTATIONS))
    it(`is a suggestion where the key may change by ${title}`, () =>
      assert.match(guardOf(code).check, /being different|does not mend/));

  for (const [title, code] of Object.entries(REFUSED)) {
    it(`is not offered where the catch ${title}`, () => {
      const { message, fixed } = guardOf(code);
      assert.deepEqual(
        [fixed, /may mend the failure before the next attempt/.test(message)],
        [undefined, true],
      );
    });
  }
});
