import assert from "node:assert/strict";
import { z } from "zod";
import { APPS } from "../support/apps.js";
import { ERRAND, ERRAND_ANSWER, ERRAND_RUNS, errandBrain, errandTools } from "../support/errand.js";
import { says, saysJson } from "../support/vendors/brains.js";
import { USAGE, useVendors } from "../support/vendors/index.js";

describe("the stand-in vendors", () => {
  const start = useVendors();

  for (const [name, { kind, model, finishes, loops, at }] of Object.entries(APPS)) {
    for (const isStream of [false, true]) {
      it(`serve the real SDK on ${name}, ${isStream ? "streamed" : "whole"}`, async () => {
        const vendor = await start(kind, { reasons: true, oddIds: true });
        const app = at(vendor, { isStream });
        const files = ["image/png", "application/pdf"].map((mediaType) => ({ mediaType, data: "AAAA" }));
        vendor.brain = says("It ends too so", { isCut: true });
        assert.deepEqual(await app.ask({ system: "Be brief.", text: "Hi", files }), {
          text: "It ends too so",
          finish: finishes.length,
          usage: USAGE,
          model,
        });
        const [{ system, turns }] = vendor.answered;
        assert.deepEqual([system, turns[0].text, turns[0].files], ["Be brief.", "Hi", files]);

        vendor.brain = saysJson({ city: "Oslo" });
        assert.deepEqual(await app.parse("Where?", z.object({ city: z.string() })), { city: "Oslo" });

        vendor.brain = errandBrain;
        for (const loop of Object.values(loops)) {
          const { tools, runs } = errandTools();
          const text = await app.work(ERRAND, tools, { reasons: true, ...loop });
          assert.deepEqual([text, runs], [ERRAND_ANSWER, ERRAND_RUNS]);
        }
      });
    }

    it(`refuse a wrong key, another instance's history, and all while down, on ${name}`, async () => {
      const vendor = await start(kind, { reasons: true, oddIds: true, brain: errandBrain });
      await assert.rejects(at({ ...vendor, key: "wrong" }).ask({ text: "Hi" }), { status: 401 });
      const { tools } = errandTools(vendor.forget);
      await assert.rejects(at(vendor).work(ERRAND, tools, { reasons: true, store: false }), {
        status: 400,
        message: /too long|could not be verified|Invalid `signature`|Corrupted thought signature/,
      });
      vendor.down = true;
      await assert.rejects(at(vendor).ask({ text: "Hi" }), { status: kind === "anthropic" ? 529 : 503 });
    });
  }

  const hi = { role: "user", content: "Hi" };
  const use = (id) => ({ type: "tool_use", id, name: "f", input: {} });
  const result = (id) => ({
    role: "user",
    content: [{ type: "tool_result", tool_use_id: id, content: "x" }],
  });
  const toolTurn = (...ids) => [hi, { role: "assistant", content: ids.map(use) }, ...ids.map(result)];
  const thinking = { type: "enabled", budget_tokens: 1024 };
  const geminiHi = { role: "user", parts: [{ text: "Hi" }] };
  const geminiCall = { role: "model", parts: [{ functionCall: { name: "f" } }] };
  const geminiResult = { role: "user", parts: [{ functionResponse: { name: "f", response: {} } }] };
  const declaring = (parameters) => ({ tools: [{ functionDeclarations: [{ name: "f", parameters }] }] });
  const openObject = { name: "a", strict: true, schema: { type: "object" } };

  /** For each API, a sound request, and changes to it with what they are refused for. */
  const WRONG = [
    [
      "openai",
      "/v1/chat/completions",
      { model: "gpt-5", messages: [hi] },
      [
        [{ top_k: 1 }, /Unknown parameter/],
        [{ max_tokens: 9 }, /Unsupported parameter/],
        [{ messages: [hi, { role: "tool", tool_call_id: "a", content: "x" }] }, /must be a response/],
        [{ response_format: { type: "json_schema", json_schema: openObject } }, /additionalProperties/],
      ],
    ],
    [
      "openai",
      "/v1/responses",
      { model: "gpt-5", input: "Hi" },
      [
        [{ input: [{ type: "item_reference", id: "rs_1" }] }, /not found/],
        [{ input: [{ type: "function_call", id: "toolu_1" }] }, /begins with 'fc'/],
        [{ input: [{ type: "function_call", call_id: "", arguments: "{}" }] }, /empty string/],
        [{ input: [{ type: "function_call", call_id: "a", arguments: "{}" }] }, /No tool output/],
      ],
    ],
    [
      "anthropic",
      "/v1/messages",
      { model: "claude-sonnet-4-5", max_tokens: 2048, messages: toolTurn("a") },
      [
        [{ max_tokens: undefined }, /Field required/],
        [{ max_tokens: 64_001 }, /maximum/],
        [{ temperature: 1, top_p: 1 }, /cannot both/],
        [{ messages: toolTurn("functions.stock:0") }, /should match/],
        [{ messages: toolTurn("a", "b") }, /immediately after: b/],
        [{ messages: [{ role: "user", content: [{ type: "text", text: "" }] }] }, /non-empty/],
        [{ thinking }, /must start with a thinking block/],
        [{ thinking, tool_choice: { type: "any" } }, /forces tool use/],
        [{ tools: [{ name: "f", input_schema: { type: "object", anyOf: [] } }] }, /top level/],
      ],
    ],
    [
      "google",
      "/v1beta/models/gemini-3-pro-preview:generateContent",
      { contents: [geminiHi] },
      [
        [{ contents: [geminiHi, geminiCall] }, /number of function response parts/],
        [{ contents: [geminiHi, geminiCall, geminiResult] }, /missing a thought_signature/],
        [declaring({ type: "object", additionalProperties: false }), /additionalProperties/],
        [declaring({ type: ["object", "null"] }), /cannot start list/],
      ],
    ],
  ];

  for (const [kind, path, sound, changes] of WRONG) {
    it(`enforce the rules of ${path}`, async () => {
      const { url, key, refusals } = await start(kind);
      const headers = { authorization: `Bearer ${key}`, "x-goog-api-key": key, "anthropic-version": "1" };
      const isTaken = async (change) =>
        (await fetch(url + path, { method: "POST", headers, body: JSON.stringify({ ...sound, ...change }) }))
          .ok;
      assert.ok(await isTaken({}));
      for (const [change, message] of changes) {
        assert.ok(!(await isTaken(change)), String(message));
        assert.match(refusals.at(-1), message);
      }
    });
  }
});
