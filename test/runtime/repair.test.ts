import { AIMessage } from "@langchain/core/messages";
import { generateText, Output } from "ai";
import { type } from "arktype";
import assert from "node:assert/strict";
import * as v from "valibot";
import { z } from "zod";
import { repair } from "../../runtime/index.js";
import { aiModelAt, CLIENTS, openaiAt } from "../support/clients.js";
import { toolCall } from "../support/dialects.js";
import { answer } from "../support/fake-provider.js";
import { quick, scripted, useProviders } from "../support/policies.js";

const SCHEMAS = {
  zod: z.object({ age: z.number() }),
  valibot: v.object({ age: v.number() }),
  arktype: type({ age: "number" }),
  "an asynchronous schema": z.object({
    age: z.unknown().refine(async (age) => typeof age === "number", "not a number"),
  }),
};
const question = { role: "user", content: "How old?" };

describe("validate with a Standard Schema", () => {
  for (const [name, validate] of Object.entries(SCHEMAS)) {
    it(`takes ${name}, for data and for a text that holds JSON, and repair() passes its issues on`, async () => {
      for (const form of [(data) => data, JSON.stringify]) {
        const call = scripted(form({ age: "ten" }), form({ age: 10 }));
        assert.deepEqual(
          await quick().run(call, { input: [question], validate, adapt: { format: repair() } }),
          form({ age: 10 }),
        );
        const [, shown, request] = call.contexts[1].input;
        assert.deepEqual(shown, { role: "assistant", content: '{"age":"ten"}' });
        assert.match(request.content, /^age: .*number/m);
      }
    });
  }

  it("takes a schema of the text itself", async () => {
    assert.equal(await quick().run(scripted("maybe", "yes"), { validate: z.enum(["yes", "no"]) }), "yes");
  });

  it("finds only the faults that a text has", async () => {
    const issuesOf = async (text, validate) => {
      const { error } = await quick({ maxAttempts: 1 }).track(() => text, { validate });
      return error?.cause.issues.map(({ message }) => message).join("|");
    };
    const short = z.string().max(1, "long");
    const parsing = z
      .string()
      .transform((text) => JSON.parse(text))
      .pipe(z.object({ age: z.number("no number") }));
    assert.equal(await issuesOf('"yes"', z.enum(["yes"], "not yes")), "not yes");
    assert.equal(await issuesOf("42", z.number()), undefined);
    assert.equal(await issuesOf("words", short), "long");
    assert.equal(await issuesOf('{"age":"ten"}', parsing), "no number");
    assert.match(await issuesOf("42", short), /^As a text: long\|As JSON: /);
    assert.match(await issuesOf('```{"age":1}```', SCHEMAS.zod), /not valid JSON/);
  });

  it("ends in an error whose cause has the issues, and whose message does not quote the answer", async () => {
    const error = await quick()
      .run(() => ({ age: "secret" }), { validate: SCHEMAS.valibot })
      .catch((thrown) => thrown);
    assert.deepEqual(
      [error.code, error.message.includes("secret"), error.cause.issues.length],
      ["INVALID_OUTPUT", false, 1],
    );
  });
});

describe("repair", () => {
  const provide = useProviders();
  const refuse = () => {
    throw new Error("too vague");
  };

  for (const [name, client] of Object.entries(CLIENTS).filter(([name]) => name !== "fetch")) {
    it(`finds the answer in the result of ${name}`, async () => {
      const provider = await provide([answer("rather old")], client.protocol);
      const call = scripted(({ signal }) => client.call(provider.url, signal));
      await quick({ maxAttempts: 2 }).track(call, {
        input: [question],
        validate: refuse,
        adapt: { format: repair() },
      });
      const [, shown, request] = call.contexts[1].input;
      assert.deepEqual([shown.content, request.content.split("\n")[1]], ["rather old", "too vague"]);
    });
  }

  it("shows a tool call as its arguments, and logs neither those nor the error", async () => {
    const provider = await provide((asked) => toolCall(asked, "record", { age: "secret" }));
    const records = [];
    await quick({ onEvent: (record) => records.push(record) }).track(
      ({ input }) => openaiAt(provider.url).chat.completions.create({ model: "m", messages: input }),
      { input: [question], validate: refuse, adapt: { format: repair() } },
    );
    assert.deepEqual(
      provider.requests.map(({ json }) => json.messages.length),
      [1, 3, 5],
    );
    assert.deepEqual(provider.requests[1].json.messages[1], {
      role: "assistant",
      content: '{"age":"secret"}',
    });
    assert.doesNotMatch(JSON.stringify(records), /secret|vague/);
  });

  it("reads the AI SDK's error for a missing object", async () => {
    const provider = await provide([answer('{"age":"ten"}'), answer('{"age":10}')]);
    const { output } = await quick().run(
      ({ input }) =>
        generateText({
          model: aiModelAt(provider.url),
          prompt: input,
          maxRetries: 0,
          output: Output.object({ schema: SCHEMAS.zod }),
        }),
      { input: "How old?", adapt: { format: repair() } },
    );
    assert.deepEqual(output, { age: 10 });
    assert.match(
      provider.requests[1].json.messages[0].content,
      /^How old\?[^]*\{"age":"ten"\}[^]*\nage: .*number/,
    );
  });

  it("shows the answer once, and without the reasoning", () => {
    const call = { id: "1", name: "f" };
    const response_metadata = { finish_reason: "stop" };
    for (const value of [
      { text: "{}", finishReason: "stop" },
      { response: "{}", thinking: "Hm", done: true, done_reason: "stop" },
      new AIMessage({ content: "{}", additional_kwargs: { reasoning_content: "Hm" }, response_metadata }),
      new AIMessage({
        content: [{ ...call, type: "tool_use", input: {} }],
        tool_calls: [{ ...call, args: {} }],
        response_metadata,
      }),
    ])
      assert.equal(repair()([question], { kind: "format", value })[1].content, "{}");
  });

  it("writes in the form of the conversation, ahead of a started answer, and shows no blank message", () => {
    const rolesAfter = (messages, value) =>
      repair()(messages, { kind: "format", value }).map(({ role }) => role);
    assert.deepEqual(rolesAfter([{ role: "user", parts: [{ text: "Hi" }] }], "no"), [
      "user",
      "model",
      "user",
    ]);
    assert.deepEqual(rolesAfter([question, { role: "assistant", content: "{" }], "no"), [
      "user",
      "assistant",
      "user",
      "assistant",
    ]);
    assert.deepEqual(rolesAfter([question], " "), ["user", "user"]);
  });
});
