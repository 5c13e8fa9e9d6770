import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { adviceEdits, applyEdits, TAB_STOP } from "../../eslint-plugin/standalone/index.js";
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
const LIMIT = { kind: "rate-limit", option: "rateLimit.requestsPerMinute", value: 60 };
const SOME_LIMIT = { kind: "rate-limit", option: "rateLimit" };

function editsFor(files, advice, unsaved = {}) {
  const folder = scratchApp({ "llm-policy.ts": POLICY, ...files });
  const [edits] = adviceEdits({
    file: path.join(folder, "a.ts"),
    cwd: folder,
    text: files["a.ts"],
    advice: [{ ...advice, index: 0 }],
    unsaved: Object.fromEntries(
      Object.entries(unsaved).map(([name, text]) => [path.join(folder, name), text]),
    ),
  });
  return edits;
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
      ...[HANGS, NO_FALLBACK, BAD_FORMAT, LIMIT].map((advice) => [RUN, advice]),
      ...[HANGS, LIMIT].flatMap((advice) => [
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
    all["limit.ts"] = follow(RUN, SOME_LIMIT)["llm-policy.ts"];
    assert.deepEqual(typeErrors(scratchApp(all), Object.keys(all)), []);
  });

  it("are not taken for followed by a longer limit, one model or an empty list", () => {
    const isFollowed = (code, advice) => editsFor({ "a.ts": code }, advice).isFollowed;
    assert.deepEqual(
      [
        isFollowed(runWith("{ timeout: { attemptMs: 60_000 } }"), HANGS),
        isFollowed(runWith('{ models: ["large"] }'), NO_FALLBACK),
        isFollowed(follow(MIDDLEWARE, NO_FALLBACK)["a.ts"], NO_FALLBACK),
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
      [FETCH, NO_FALLBACK],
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

  it("do not overrule a policy's own rateLimit, or take it for the right one", () => {
    const under = (rateLimit, advice) => {
      const files = {
        "a.ts": RUN,
        "llm-policy.ts": POLICY.replace("backoff", `rateLimit: ${rateLimit}, backoff`),
      };
      const { offers, isFollowed } = editsFor(files, advice);
      return [offers.length, isFollowed];
    };
    assert.deepEqual(
      [under("false", LIMIT), under("{ requestsPerMinute: 9000 }", SOME_LIMIT)],
      [
        [0, false],
        [0, false],
      ],
    );
  });

  it("fit the unsaved text of the policy's own file", () => {
    assert.equal(
      follow(RUN, LIMIT, { "llm-policy.ts": `// Not saved.\n${POLICY}` })["llm-policy.ts"],
      `// Not saved.\n${POLICY.replace("1 }", "1 }, rateLimit: { requestsPerMinute: 60 }")}`,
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
