// How much longer real test suites take under `llm-recourse watch`, as whole commands.
import path from "node:path";
import { NODE, start, underWatch } from "../drill/support/command.js";
import { answer, startProvider } from "../support/fake-provider.js";
import { readRecords, ROOT, scratch, scratchApp } from "../support/files.js";
import { check, interleave } from "./report.js";

const GOAL = 1.3;
const ROUNDS = Number(process.env.WATCH_BENCH_ROUNDS ?? 3);
const [FILES, TESTS] = [4, 25];

// The vendor answers at once, so that no wait hides what watching costs.
const SDK_TESTS = `import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText } from "ai";
import OpenAI from "openai";
import { expect, test } from "vitest";

const [url, apiKey] = [process.env.VENDOR_URL, "fake"];
const openai = new OpenAI({ baseURL: url + "/v1", apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey, openTelemetry: false });
const model = createOpenAI({ baseURL: url + "/v1", apiKey }).chat("m");

test.each(Array.from({ length: ${TESTS} }, (_, index) => "Question " + index))("%s", async (prompt: string) => {
  const request = { model: "m", max_tokens: 9, messages: [{ role: "user" as const, content: prompt }] };
  expect((await openai.chat.completions.create(request)).choices[0].message.content).toBe("It is so");
  expect(await anthropic.messages.stream(request).finalText()).toBe("It is so");
  expect((await generateText({ model, prompt })).text).toBe("It is so");
}, 60_000);
`;

const mocha = (...files) => ({
  cwd: ROOT,
  command: [NODE, "node_modules/mocha/bin/mocha.js", "--exit", ...files],
});
const SUITES = {
  "Mocha, the lint rules (computing, with no request)": mocha("test/eslint-plugin/rules/*.test.ts"),
  "Mocha, the runtime on a fake clock (promises, with no request)": mocha(
    ...["backlog", "failover", "properties", "retry"].map((name) => `test/runtime/${name}.test.ts`),
  ),
  "Vitest, SDK calls": {
    cwd: scratchApp(
      Object.fromEntries(Array.from({ length: FILES }, (_, index) => [`${index}.test.ts`, SDK_TESTS])),
    ),
    command: [NODE, path.join(ROOT, "test/node_modules/vitest/vitest.mjs"), "run"],
    calls: FILES * TESTS * 3,
  },
};

const vendor = await startProvider([answer("It is so")]);
for (const [name, { cwd, command, calls }] of Object.entries(SUITES)) {
  let log;
  const run = async (args, env?) => {
    const { code, stdout, stderr } = await start(cwd, args, { VENDOR_URL: vendor.url, ...env }).ended;
    if (code !== 0) throw new Error(`${name} failed:\n${stdout}${stderr}`);
  };
  const { plain, watched } = await interleave(
    {
      plain: () => run(command),
      watched: () => run(underWatch(command), { RECOURSE_LOG_DIR: (log = scratch()) }),
    },
    ROUNDS,
  );
  const ratio = watched / plain;
  console.log(`${name}: ${(plain / 1000).toFixed(1)} s, and ${ratio.toFixed(2)} times that under watch`);
  if (calls)
    check(
      `all ${calls} calls are in the log`,
      readRecords(log).filter(({ type }) => type === "run").length === calls,
    );
  check(`at most ${GOAL} times as long`, ratio <= GOAL);
}
await vendor.close();
