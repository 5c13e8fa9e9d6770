import assert from "node:assert/strict";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import fc from "fast-check";
import { askForLess, stricterFormat, trimMessages } from "../../runtime/index.js";

function frozen(value) {
  if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** A user message, an answer, and a tool call with its result, in each provider's form. */
const FORMS = {
  openai: {
    user: (text) => ({ role: "user", content: text }),
    call: (id) => ({ role: "assistant", tool_calls: [{ id }] }),
    result: (id) => ({ role: "tool", tool_call_id: id }),
  },
  anthropic: {
    user: (text) => ({ role: "user", content: text }),
    call: (id) => ({ role: "assistant", content: [{ type: "tool_use", id }] }),
    result: (id) => ({ role: "user", content: [{ type: "tool_result", tool_use_id: id }] }),
  },
  gemini: {
    user: (text) => ({ role: "user", parts: [{ text }] }),
    call: (id) => ({ role: "model", parts: [{ functionCall: { id } }] }),
    result: (id) => ({ role: "user", parts: [{ functionResponse: { id } }] }),
  },
  bedrock: {
    user: (text) => ({ role: "user", content: [{ text }] }),
    call: (id) => ({ role: "assistant", content: [{ toolUse: { id } }] }),
    result: (id) => ({ role: "user", content: [{ toolResult: { id } }] }),
  },
};

describe("the built-in adapt handlers", () => {
  for (const [name, form] of Object.entries(FORMS)) {
    it(`trimMessages drops only whole, oldest turns (${name})`, () => {
      const turn = fc.record({ text: fc.string(), tools: fc.nat(2) });
      fc.assert(
        fc.property(fc.array(turn, { minLength: 2, maxLength: 8 }), (plans) => {
          const turns = plans.map(({ text, tools }, index) => [
            form.user(text),
            ...Array.from({ length: tools }, (_, tool) => [
              form.call(`${index}.${tool}`),
              form.result(`${index}.${tool}`),
            ]).flat(),
          ]);
          const system = { role: "system", content: "rules" };
          const [first, ...rest] = trimMessages()(frozen([system, ...turns.flat()]));
          const start = turns.findIndex(([opening]) => opening === rest[0]);
          assert.ok(first === system && start > 0);
          assert.deepEqual(rest, turns.slice(start).flat());
        }),
        { seed: 2 },
      );
    });

    it(`an instruction is added once, in the same form (${name})`, () => {
      const handler = stricterFormat("JSON only.");
      assert.deepEqual(handler(handler(frozen([form.user("hi")]))), [
        form.user("hi"),
        form.user("JSON only."),
      ]);
    });
  }

  it("an instruction goes ahead of a started answer, and into a request's messages", () => {
    const start = { role: "assistant", content: "{" };
    assert.deepEqual(askForLess("Less.")(frozen({ model: "m", messages: [start] })), {
      model: "m",
      messages: [{ role: "user", content: "Less." }, start],
    });
  });

  it("work on strings, and never split a character", () => {
    assert.equal(askForLess("Less.")("Tell me."), "Tell me.\n\nLess.");
    const trimmed = trimMessages()(`start${"😀".repeat(51)}the end`);
    assert.ok(
      trimmed.startsWith("start") &&
        trimmed.endsWith("the end") &&
        trimmed.length <= 57 &&
        trimmed.isWellFormed(),
    );
  });

  it("say what they need", () => {
    assert.throws(
      () => trimMessages()(7),
      /trimMessages\(\) needs the run's input to be a string, chat messages/,
    );
    assert.throws(() => trimMessages({ keep: 2 }), /trimMessages\.keep must be a number between 0 and 1/);
  });
});

describe("trimMessages, on one turn with large tool results", () => {
  const inUser = (field, part) => ({ role: "user", [field]: [part] });
  const RESULTS = {
    openai: (text) => ({ role: "tool", tool_call_id: "1", content: text }),
    "openai parts": (text) => ({ role: "tool", tool_call_id: "1", content: [{ type: "text", text }] }),
    responses: (output) => ({ type: "function_call_output", call_id: "1", output }),
    anthropic: (content) => inUser("content", { type: "tool_result", tool_use_id: "1", content }),
    gemini: (text) => inUser("parts", { functionResponse: { name: "f", response: { text } } }),
    bedrock: (text) => inUser("content", { toolResult: { toolUseId: "1", content: [{ json: { text } }] } }),
    "ai sdk": (text) => ({
      role: "tool",
      content: [{ type: "tool-result", toolCallId: "1", output: { type: "json", value: { text } } }],
    }),
  };
  const texts = ["a", "b", "c", "d"].map((letter) => letter.repeat(10_000));

  for (const [name, resultOf] of Object.entries(RESULTS)) {
    it(`shortens the oldest, and keeps every message (${name})`, () => {
      const given = frozen([{ role: "user", content: "Go" }, ...texts.map(resultOf)]);
      const trimmed = trimMessages()(given);
      const share = JSON.stringify(trimmed).length / JSON.stringify(given).length;
      assert.deepEqual([trimmed.length, share.toFixed(1)], [5, "0.5"]);
      assert.match(JSON.stringify(trimmed[1]), /a{50}\\n\[…\]\\na{50}/);
      assert.ok(trimmed[0] === given[0] && trimmed[4] === given[4]);
    });
  }

  it("keeps the class of LangChain's messages", () => {
    const result = new ToolMessage({ content: texts[0], tool_call_id: "1" });
    const [, , trimmed] = trimMessages()([new HumanMessage("Go"), new AIMessage("Looking"), result]);
    assert.ok(trimmed instanceof ToolMessage && trimmed.content.length < 6000 && result.content === texts[0]);
  });

  it("gives back the very input if nothing can be shortened", () => {
    const given = [{ role: "user", content: texts[0] }, RESULTS.openai("short")];
    assert.equal(trimMessages()(given), given);
  });

  it("does not make the results pay for a picture", () => {
    const bytes = Buffer.alloc(300_000, 7);
    const base64 = bytes.toString("base64");
    for (const image of [bytes, new Uint8Array(bytes), base64, `data:image/png;base64,${base64}`]) {
      const given = [inUser("content", { type: "image", image }), RESULTS.openai("word ".repeat(2000))];
      assert.equal((trimMessages()(given)[1].content.length / 10_000).toFixed(1), "0.5");
    }
  });

  it("reaches the text inside Anthropic's search results and documents", () => {
    const text = "word ".repeat(2000);
    for (const block of [
      { type: "search_result", title: "A", source: "a", content: [{ type: "text", text }] },
      { type: "document", source: { type: "text", media_type: "text/plain", data: text } },
    ]) {
      const given = [inUser("content", { type: "tool_result", tool_use_id: "1", content: [block] })];
      assert.equal((JSON.stringify(trimMessages()(given)).length / 10_000).toFixed(1), "0.5");
    }
  });
});
