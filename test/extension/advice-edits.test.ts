import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import {
  adviceEdits,
  applyEdits,
  parseFallback,
  protect,
  TAB_STOP,
} from "../../eslint-plugin/standalone/index.js";
import { answer, failure } from "../support/fake-provider.js";
import { scratchApp, writeFiles } from "../support/files.js";
import { useProviders } from "../support/policies.js";
import { typeErrors } from "../support/type-check.js";

const POLICY =
  'import { policy } from "llm-recourse";\n\nexport const llm = policy({ backoff: { baseMs: 1 } });\n';
const runWith = (options) => `import OpenAI from "openai";
import { llm } from "./llm-policy.js";

const client = new OpenAI({ baseURL: "BASE/v1", apiKey: "fake" });

export async function ask(text: string) {
  const result = await llm.run(
    ({ signal }) =>
      client.chat.completions.create(
        { model: "large", messages: [{ role: "user", content: text }] },
        { signal, maxRetries: 0 },
      ),
    ${options},
  );
  return result.choices[0].message.content;
}
`;
const RUN = runWith('{ name: "ask", validate: (reply) => JSON.parse(reply.choices[0].message.content!) }');
const FETCH = `import { policy, protectedFetch } from "llm-recourse";\n\nconst llm = policy();\nexport const send = protectedFetch(llm);\n`;
const MIDDLEWARE = `import { policyMiddleware } from "llm-recourse/ai-sdk";\nimport { llm } from "./llm-policy.js";\n\nexport const middleware = policyMiddleware(llm, { name: "chat" });\n`;

const HANGS = { kind: "hangs", option: "timeout.attemptMs", value: 2000 };
const NO_FALLBACK = { kind: "no-fallback", option: "fallbacks" };
const BAD_FORMAT = { kind: "bad-format", option: "adapt.format" };
const LIMIT = { kind: "rate-limit", option: "rateLimit.requestsPerMinute", value: 60, for: "large" };
const SOME_LIMIT = { kind: "rate-limit", option: "rateLimit", for: "large" };
const HEDGE = { kind: "hangs", option: "hedgeAfterMs", value: 2000 };

function editsFor(files, advice, unsaved = {}) {
  const folder = scratchApp({ "llm-policy.ts": POLICY, ...files });
  return adviceEdits({
    file: path.join(folder, "a.ts"),
    cwd: folder,
    text: files["a.ts"],
    advice: { ...advice, index: 0 },
    unsaved: Object.fromEntries(
      Object.entries(unsaved).map(([name, text]) => [path.join(folder, name), text]),
    ),
  });
}

/** The project's files after the first offer, with each tab stop left at its default. */
function follow(code, advice, unsaved) {
  const { file, text, offers } = editsFor({ "a.ts": code }, advice, unsaved);
  const edited = applyEdits(text, offers[0].edits).replaceAll(TAB_STOP, "");
  return { "a.ts": code, "llm-policy.ts": POLICY, [path.basename(file)]: edited };
}

describe("the edits that follow advice", function () {
  this.timeout(120_000);
  const provide = useProviders();

  it("compile on every route, and the advice then counts as followed", () => {
    const CASES = [
      ...[HANGS, HEDGE, NO_FALLBACK, BAD_FORMAT, LIMIT, SOME_LIMIT].map((advice) => [RUN, advice]),
      ...[HANGS, HEDGE, LIMIT].flatMap((advice) => [
        [FETCH, advice],
        [MIDDLEWARE, advice],
      ]),
    ];
    const all = {};
    CASES.forEach(([code, advice], index) => {
      const files = follow(code, advice);
      assert.equal(editsFor({ "a.ts": code }, advice).isFollowed, false);
      assert.equal(editsFor(files, advice).isFollowed, true, files["a.ts"]);
      for (const [name, text] of Object.entries(files)) all[`${index}/${name}`] = text;
    });
    assert.deepEqual(typeErrors(scratchApp(all), Object.keys(all)), []);
  });

  it("are not taken for followed by a longer limit, one model or an empty list", () => {
    const isFollowed = (code, advice) => editsFor({ "a.ts": code }, advice).isFollowed;
    assert.deepEqual(
      [
        isFollowed(runWith("{ timeout: { attemptMs: 60_000 } }"), HANGS),
        isFollowed(runWith('{ models: ["large"] }'), NO_FALLBACK),
        isFollowed(MIDDLEWARE.replace("name:", "fallbackModels: [], name:"), NO_FALLBACK),
      ],
      [false, false, false],
    );
    assert.match(
      follow(runWith("{ timeout: { attemptMs: 60_000, totalMs: 9e4 } }"), HANGS)["a.ts"],
      /\{ attemptMs: 2000, totalMs: 9e4 \}/,
    );
  });

  it("are not offered where none could help", () => {
    const stream = runWith("{ timeout: { firstChunkMs: 5000 } }").replace("llm.run", "llm.stream");
    const CASES = [
      [RUN, { ...HANGS, isManual: true }],
      [RUN, { ...LIMIT, isManual: true }],
      [runWith("{ timeout: { totalMs: 9000 } }"), LIMIT],
      [runWith("{ signal: AbortSignal.timeout(9000) }"), LIMIT],
      [runWith("{ signal }"), LIMIT],
      [runWith("{ ...given }"), LIMIT],
      [`${FETCH}export const client = new OpenAI({ timeout: 30_000, fetch: send });\n`, LIMIT],
      // The request may be one that the fallback cannot take, such as an embedding.
      [FETCH.replace("policy()", "policy({ fallbackModels: [model] })"), HANGS],
      [MIDDLEWARE, BAD_FORMAT],
      [stream, HANGS],
      [RUN, { kind: "dead-model", option: "models" }],
    ];
    assert.deepEqual(
      CASES.flatMap(([code, advice]) => editsFor({ "a.ts": code }, advice).offers),
      [],
    );
  });

  it("leave alone options that are not written out, which may be absent or another caller's", () => {
    const wrapper = (options) =>
      `${runWith(options).replace("text: string", "text: string, options?: object")}ask("a");\nask("b", { degrade: () => 1 });\n`;
    for (const code of [wrapper("options"), wrapper('{ name: "ask", ...options }')])
      for (const advice of [HANGS, NO_FALLBACK, BAD_FORMAT]) {
        const { offers, isFollowed } = editsFor({ "a.ts": code }, advice);
        assert.deepEqual([offers, isFollowed], [[], false]);
      }
  });

  it("see what is set after a spread or on the policy, and overwrite no computed value", () => {
    const stateOf = (options, advice, policy = POLICY) => {
      const { offers, isFollowed } = editsFor({ "a.ts": runWith(options), "llm-policy.ts": policy }, advice);
      return [offers.length, isFollowed];
    };
    const limited = (limit) =>
      POLICY.replace("backoff", `rateLimit: { requestsPerMinute: ${limit} }, backoff`);
    assert.deepEqual(
      [
        stateOf("{ ...given }", LIMIT, limited(30)),
        stateOf("{ ...given, timeout: { attemptMs: 1000 } }", HANGS),
        stateOf("{ ...given, degrade: () => 1 }", NO_FALLBACK),
        stateOf("{ timeout: { attemptMs: given.ms } }", HANGS),
        stateOf("{}", LIMIT, limited("Number(process.env.RPM)")),
      ],
      [
        [0, true],
        [0, true],
        [0, true],
        [0, false],
        [0, false],
      ],
    );
  });

  it("add to a policy's own rateLimit, or else leave it", () => {
    const under = (rateLimit, advice) => {
      const policy = POLICY.replace("backoff: { baseMs: 1 }", `rateLimit: ${rateLimit}`);
      const { text, offers, isFollowed } = editsFor({ "a.ts": RUN, "llm-policy.ts": policy }, advice);
      return offers[0] ? /rateLimit: (.*) \}\);/.exec(applyEdits(text, offers[0].edits))[1] : isFollowed;
    };
    const [LARGE, SMALL] = [
      '{ for: "large", requestsPerMinute: 60 }',
      '{ for: "small", requestsPerMinute: 5 }',
    ];
    const CASES = [
      ["false", LIMIT, false],
      ["{ requestsPerMinute: 9000 }", LIMIT, `[{ requestsPerMinute: 9000 }, ${LARGE}]`],
      [`[${SMALL}]`, LIMIT, `[${SMALL}, ${LARGE}]`],
      [`[${LARGE.replace("60", "90")}]`, LIMIT, `[${LARGE}]`],
      [`[${SMALL}, ${LARGE}]`, LIMIT, true],
      ["[...limits]", LIMIT, false],
      ["{ requestsPerMinute: 9000 }", SOME_LIMIT, true],
    ];
    for (const [rateLimit, advice, expected] of CASES) assert.equal(under(rateLimit, advice), expected);
  });

  it("put no queue under a client that another file gives a time limit", () => {
    const offersBeside = (caller) =>
      editsFor({ "a.ts": MIDDLEWARE, "b.ts": `import { middleware } from "./a.js";\n${caller}` }, LIMIT)
        .offers.length;
    assert.deepEqual(["ask({ middleware, abortSignal });", "ask({ middleware });"].map(offersBeside), [0, 1]);
  });

  it("hedge a call whose fallback the log has not shown", () => {
    const code = runWith('{ models: ["large", "small"] }');
    const files = follow(code, HANGS);
    assert.match(files["a.ts"], /"small"\], hedgeAfterMs: 2000 \}/);
    assert.equal(editsFor(files, HANGS).isFollowed, true);
  });

  it("add a second model to a run that has one", () => {
    const code = runWith('{ models: ["large"] }')
      .replace("{ signal }", "{ signal, model }")
      .replace('model: "large"', "model");
    assert.match(follow(code, NO_FALLBACK)["a.ts"], /models: \["large", "fallback-model"\]/);
  });

  it("lead to Add a Fallback Model where that reaches the call, and are followed by it", async () => {
    const client = `import OpenAI from "openai";
import { protectedFetch } from "llm-recourse";
import { llm } from "./llm-policy.js";

const client = new OpenAI({ fetch: protectedFetch(llm) });
export const ask = () => client.chat.completions.create({ model: "large", messages: [] });
`;
    const ownList = client.replace("(llm)", "(llm, { fallbackModels: [] })");
    assert.deepEqual(
      [client, MIDDLEWARE, runWith('{ name: "ask" }'), RUN, ownList].map(
        (code) => editsFor({ "a.ts": code }, NO_FALLBACK).takesFallbackModel,
      ),
      [true, true, true, false, false],
    );
    const cwd = scratchApp({ "a.ts": client, "llm-policy.ts": POLICY });
    const request = {
      file: path.join(cwd, "a.ts"),
      text: client,
      cwd,
      fallback: parseFallback("anthropic:claude"),
    };
    const { changes } = await protect({ files: [request], isTrusted: false });
    assert.equal(
      editsFor({ "a.ts": client, "llm-policy.ts": changes[0].text }, NO_FALLBACK).isFollowed,
      true,
    );
  });

  it("fit the unsaved text of the policy's own file", () => {
    assert.equal(
      follow(RUN, LIMIT, { "llm-policy.ts": `// Not saved.\n${POLICY}` })["llm-policy.ts"],
      `// Not saved.\n${POLICY.replace("1 }", '1 }, rateLimit: [{ for: "large", requestsPerMinute: 60 }]')}`,
    );
  });

  async function askAfter(advice, script) {
    const provider = await provide(script);
    const folder = writeFiles(scratchApp(), follow(RUN.replace("BASE", provider.url), advice));
    const { ask } = await import(pathToFileURL(path.join(folder, "a.ts")).href);
    return { reply: await ask("Help"), sent: provider.requests.map(({ json }) => json) };
  }

  it("cut a hang short", async () => {
    const { reply } = await askAfter(HANGS, [answer("1", { delayMs: 8000 }), answer("2")]);
    assert.equal(reply, "2");
  });

  it("fall back", async () => {
    const { sent } = await askAfter(NO_FALLBACK, [failure(404), answer("1")]);
    assert.deepEqual(
      sent.map(({ model }) => model),
      ["large", "fallback-model"],
    );
  });

  it("show the model its mistake", async () => {
    const { reply, sent } = await askAfter(BAD_FORMAT, [answer("no JSON"), answer("1")]);
    assert.deepEqual([reply, sent[1].messages[1]], ["1", { role: "assistant", content: "no JSON" }]);
  });
});
