import assert from "node:assert/strict";
import { inspect } from "node:util";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { policy, protectedFetch } from "../../runtime/index.js";
import { askWith, MAJORS } from "../support/ai-sdks.js";
import { APPS } from "../support/apps.js";
import { ERRAND, ERRAND_ANSWER, ERRAND_RUNS, errandBrain, errandTools } from "../support/errand.js";
import { failure } from "../support/fake-provider.js";
import { PROVIDERS } from "../support/fallback-models.js";
import { useProviders } from "../support/policies.js";
import { useVariants } from "../support/variants.js";
import { callsIn, stepOf } from "../support/vendors/brains.js";
import { THOUGHT, useVendors } from "../support/vendors/index.js";

/** Who is to answer each of the errand's three steps: the first vendor, or the second since the first is down. */
const THERE_AND_BACK = ["121", "212"];
const OTHER_PATTERNS = ["112", "122", "211", "221", "222"];

/** A second host of the same API, with the base URL that its SDK would be given. */
const entryFor = ({ kind }, { url, key }) => ({
  baseURL: kind === "openai" ? `${url}/v1` : url,
  apiKey: key,
});

describe("a tool loop that changes vendor between its steps", () => {
  const start = useVendors();
  const variantsOf = useVariants();
  /** Between them, the first two take each vendor's history to the other. One test in three plays a third. */
  const patterns = () => [
    ...THERE_AND_BACK,
    ...variantsOf([true, false, false]).flatMap((playsMore) => (playsMore ? variantsOf(OTHER_PATTERNS) : [])),
  ];
  const startPair = (...ends) =>
    Promise.all(ends.map(({ kind }) => start(kind, { reasons: true, oddIds: true, brain: errandBrain })));

  /** Runs `work(tools)` while the first vendor goes down and comes up as `pattern` says. */
  async function play(llm, vendors, pattern, variant, work) {
    for (const vendor of vendors) vendor.forget();
    llm.reset();
    const { tools, runs } = errandTools(() => llm.reset());
    // The first step ends with two runs, and the second with one more.
    vendors[0].down = () => pattern[Math.max(runs.length - 1, 0)] === "2";
    const title = `${pattern} with ${JSON.stringify(variant)}`;
    const text = await work(tools).catch((error) => `${error}`);
    const answerers = [0, 1, 2].map((step) =>
      vendors
        .flatMap(({ answered }, index) =>
          answered.filter((asked) => stepOf(asked) === step).map(() => index + 1),
        )
        .join("+"),
    );
    assert.deepEqual(
      { title, text, runs, answerers: answerers.join("") },
      { title, text: ERRAND_ANSWER, runs: ERRAND_RUNS, answerers: pattern },
    );
    const said = vendors.flatMap(({ answered }) =>
      answered.flatMap(({ turns }) => turns.map(({ text }) => text)),
    );
    assert.ok(!said.join().includes(THOUGHT), `${title}: reasoning was passed on as if it had been said`);
  }

  async function playUnderFetch(api, llm, fetch, vendors, loop) {
    for (const pattern of patterns()) {
      for (const variant of variantsOf([{ isStream: false }, { isStream: true }])) {
        const app = api.at(vendors[0], { fetch, ...variant });
        await play(llm, vendors, pattern, variant, (tools) =>
          app.work(ERRAND, tools, { reasons: true, ...loop }),
        );
      }
    }
  }

  for (const [from, api] of Object.entries(APPS)) {
    for (const [name, loop] of Object.entries(api.loops)) {
      describe(`in ${name} on ${from}`, () => {
        for (const [to, provider] of Object.entries(PROVIDERS)) {
          it(`finishes with ${to} as the fallback`, async () => {
            const vendors = await startPair(api, provider);
            const llm = policy({ maxAttempts: 1, fallbackModels: [provider.modelAt(vendors[1])] });
            await playUnderFetch(api, llm, protectedFetch(llm), vendors, loop);
          });
        }

        it("finishes with a second host of the same API as the fallback", async () => {
          const vendors = await startPair(api, api);
          const llm = policy({ maxAttempts: 1 });
          const fetch = protectedFetch(llm, { fallbackModels: [entryFor(api, vendors[1])] });
          await playUnderFetch(api, llm, fetch, vendors, loop);
        });
      });
    }
  }

  describe("through the AI SDK's middleware", () => {
    const openai = { reasoningEffort: "low", reasoningSummary: "auto" };
    const REASONING = {
      openai,
      anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } },
      google: { thinkingConfig: { includeThoughts: true } },
    };
    const UNSTORED = {
      ...REASONING,
      openai: { ...openai, store: false, include: ["reasoning.encrypted_content"] },
    };
    const VARIANTS = ["generateText", "streamText"].flatMap((route) =>
      [5, 6, 7].map((major) => ({ major, route })),
    );

    async function playInMiddleware(ends, providerOptions) {
      const vendors = await startPair(...ends);
      const llm = policy({ maxAttempts: 1 });
      for (const pattern of patterns()) {
        for (const variant of variantsOf(VARIANTS)) {
          const { sdk } = MAJORS[variant.major];
          const [first, second] = ends.map((end, index) => end.modelAt(vendors[index], variant.major));
          const middleware = policyMiddleware(llm, { fallbackModels: [second] });
          await play(llm, vendors, pattern, variant, async (tools) => {
            const { text } = await askWith(sdk, variant.route, {
              model: sdk.wrapLanguageModel({ model: first, middleware }),
              prompt: ERRAND,
              tools: Object.fromEntries(
                tools.map(({ name, description, input, run }) => [
                  name,
                  { description, inputSchema: input, execute: run },
                ]),
              ),
              stopWhen: sdk.stepCountIs(4),
              providerOptions,
              experimental_telemetry: { isEnabled: false },
            });
            return text;
          });
        }
      }
    }

    for (const [from, first] of Object.entries(PROVIDERS)) {
      for (const [to, second] of Object.entries(PROVIDERS)) {
        it(`finishes from ${from} to ${to}`, () => playInMiddleware([first, second], REASONING));

        if (![from, to].includes("openai.responses")) continue;
        it(`finishes from ${from} to ${to}, with store: false`, () =>
          playInMiddleware([first, second], UNSTORED));
      }
    }
  });

  describe("whose calls have empty ids", () => {
    const round = (of, content) => [
      {
        role: "assistant",
        tool_calls: [
          { id: "", type: "function", function: { name: "weather", arguments: `{"of":"${of}"}` } },
        ],
      },
      { role: "tool", tool_call_id: "", content },
    ];
    const messages = [
      { role: "user", content: ERRAND },
      ...round("Oslo", "«snowy»"),
      ...round("Rome", "«sunny»"),
    ];
    const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];

    for (const [to, provider] of Object.entries(PROVIDERS)) {
      it(`keeps each result with its call for ${to}`, async () => {
        const [primary, vendor] = await startPair({ kind: "openai" }, provider);
        primary.down = true;
        const llm = policy({ maxAttempts: 1, fallbackModels: [provider.modelAt(vendor)] });
        const response = await protectedFetch(llm)(`${primary.url}/v1/chat/completions`, {
          method: "POST",
          headers: { authorization: `Bearer ${primary.key}`, "content-type": "application/json" },
          body: JSON.stringify({ model: "kimi-k2", messages, tools }),
        });
        assert.equal(
          (await response.json()).choices?.[0].message.content,
          "Oslo is «snowy», Rome is «sunny»",
        );
        assert.equal(callsIn(vendor.answered[0]).length, 2);
      });
    }
  });
});

describe("a canary key", () => {
  const start = useVendors();
  const provide = useProviders();
  const CANARY = "canary";
  /** None of the values looks like a key, and each names its way, so that a leak tells where it is. */
  const secret = (way) => `${CANARY}-in-${way}`;
  const headersOf = (...names) => Object.fromEntries(names.map((name) => [name, secret(name)]));
  const KEY_HEADERS = headersOf("authorization", "x-api-key", "api-key", "x-goog-api-key", "cookie");
  const ACCOUNT_HEADERS = headersOf("openai-organization", "openai-project", "x-goog-user-project");
  const INNOCENT_HEADERS = headersOf("x-tenant", "x-trace", "helicone-property-team");
  const HEADERS = { ...KEY_HEADERS, ...ACCOUNT_HEADERS, ...INNOCENT_HEADERS };

  const deeply = (value) => inspect(value, { depth: null, maxStringLength: null, maxArrayLength: null });
  const wireOf = ({ requests }) => deeply(requests.map(({ path, headers, text }) => [path, headers, text]));
  const canariesIn = (text) => [...new Set(text.match(new RegExp(`${CANARY}[\\w-]*`, "gi")))];

  function logged(options = {}) {
    const records = [];
    return {
      records,
      llm: policy({ maxAttempts: 1, onEvent: (record) => records.push(record), ...options }),
    };
  }

  /** Asks whole and streamed, with canaries in the client's key, its headers and the URL. */
  async function askWithCanaries(api, primary, llm, guarded) {
    const fetch = (input, init) => {
      const url = new URL(input);
      for (const name of ["key", "ticket"]) url.searchParams.set(name, secret(`query-${name}`));
      return guarded(url.href, init);
    };
    const texts = [];
    for (const isStream of [false, true]) {
      llm.reset();
      const client = { url: primary.url, key: secret("api-key-option") };
      // The client's own key travels only where no header replaces it.
      const app = api.at(client, { fetch, isStream, defaultHeaders: isStream ? INNOCENT_HEADERS : HEADERS });
      texts.push(await app.ask({ text: "Hi" }).then(({ text }) => text, String));
    }
    const sent = canariesIn(wireOf(primary)).join();
    for (const way of ["api-key-option", "query-key", ...Object.keys(HEADERS)])
      assert.ok(sent.includes(secret(way)), way);
    return texts;
  }

  function assertKept(primary, second, records) {
    assert.ok(records.length);
    assert.deepEqual(
      { host: canariesIn(wireOf(second)), log: canariesIn(deeply(records)) },
      { host: [], log: [] },
    );
    assert.ok(!(wireOf(primary) + deeply(records)).includes(second.key), "The fallback's own key got out");
  }

  for (const [from, api] of Object.entries(APPS)) {
    for (const [to, provider] of Object.entries(PROVIDERS)) {
      it(`of a client of ${from} reaches neither ${to} nor the log`, async () => {
        const [primary, second] = [await start(api.kind, { down: true }), await start(provider.kind)];
        const { llm, records } = logged({ fallbackModels: [provider.modelAt(second)] });
        assert.deepEqual(await askWithCanaries(api, primary, llm, protectedFetch(llm)), ["Hello.", "Hello."]);
        assertKept(primary, second, records);
      });
    }

    it(`of a client of ${from} reaches neither a second host of that API nor the log`, async () => {
      const [primary, second] = [await start(api.kind, { down: true }), await start(api.kind)];
      const { llm, records } = logged();
      const fetch = protectedFetch(llm, { fallbackModels: [entryFor(api, second)] });
      assert.deepEqual(await askWithCanaries(api, primary, llm, fetch), ["Hello.", "Hello."]);
      assertKept(primary, second, records);
    });

    it(`of a client of ${from} is not lent to a second host that was given no key`, async () => {
      const [primary, second] = [await start(api.kind, { down: true }), await start(api.kind)];
      const { llm, records } = logged();
      const fetch = protectedFetch(llm, { fallbackModels: [{ baseURL: entryFor(api, second).baseURL }] });
      await askWithCanaries(api, primary, llm, fetch);
      assert.ok(second.requests.length);
      assertKept(primary, second, records);
    });
  }

  it("stays out of the log when the first vendor's error quotes it", async () => {
    const primary = await provide([
      failure(401, { message: `Incorrect API key provided: ${secret("api-key-option")}` }),
    ]);
    const second = await start("anthropic");
    const { llm, records } = logged({ fallbackModels: [PROVIDERS.anthropic.modelAt(second)] });
    const texts = await askWithCanaries(APPS["Chat Completions"], primary, llm, protectedFetch(llm));
    assert.deepEqual(texts, ["Hello.", "Hello."]);
    assertKept(primary, second, records);
  });

  for (const [major, { sdk }] of Object.entries(MAJORS)) {
    it(`in a call's headers reaches neither another host nor the log through AI SDK ${major}`, async () => {
      const [primary, second] = [await start("openai", { down: true }), await start("anthropic")];
      const { llm, records } = logged({ fallbackModels: [PROVIDERS.anthropic.modelAt(second, major)] });
      const first = PROVIDERS["openai.chat"].modelAt(
        { url: primary.url, key: secret("api-key-option") },
        major,
      );
      const model = sdk.wrapLanguageModel({ model: first, middleware: policyMiddleware(llm) });
      const settings = {
        model,
        prompt: "Hi",
        headers: HEADERS,
        experimental_telemetry: { isEnabled: false },
      };
      for (const route of ["generateText", "streamText"])
        assert.equal((await askWith(sdk, route, settings)).text, "Hello.");
      assertKept(primary, second, records);
    });
  }
});
