import path from "node:path";
import { scratch } from "../../support/files.js";
import { OPENAI } from "../../support/lint.js";
import { AUTOFIX, edit, placeOf, testRule } from "../../support/rule-tester.js";
import * as heads from "../frameworks/heads.js";
import { CAP, loop, WAIT } from "./loops.js";

const TITLE =
  "Turn the SDK's own retries off (check that the retry that is left makes enough attempts, and waits long enough)";
const around = (options, cap = CAP) =>
  loop({
    imports: OPENAI,
    work: `openai.embeddings.create(url${options})`,
    caught: ["console.warn(error);", cap, WAIT],
  });
const OFF = ", { maxRetries: 0 }";
const UNCOUNTED = "if (n > limit()) throw error;";

const POLICY = 'import { policy, protectedFetch } from "llm-recourse";\nconst llm = policy();\n';
const FETCH = "fetch: protectedFetch(llm)";
const client = (options = FETCH, from = "openai") =>
  `${POLICY}import Client from "${from}";\nconst openai = new Client({ ${options} });\n`;
const run = (on = "openai") => `llm.run(() => ${on}.embeddings.create(request));`;
const LOOP_ON_PROTECTED = loop({
  imports: client(),
  work: "openai.embeddings.create(url)",
  caught: ["console.warn(error);", CAP, WAIT],
});
const stacked = (name, code, message, more = {}) => ({
  name,
  code,
  errors: [{ message, suggestions: 1 }],
  ...more,
});

testRule("no-stacked-retries", {
  valid: [
    { name: "the SDK's retries off", code: around(OFF) },
    { name: "a client that has none", code: loop({ caught: [CAP, WAIT] }) },
    ...["openai", "@anthropic-ai/sdk", "@anthropic-ai/bedrock-sdk", "groq-sdk"].map((from) => ({
      name: `protectedFetch in a client of ${from}`,
      code: client(FETCH, from),
    })),
    { name: "protectedFetch beside a count", code: client(`${FETCH}, maxRetries: 5`) },
    { name: "a run round a protected client", code: client() + run() },
    {
      name: "a run round a derived client that is protected",
      code: client("") + run(`openai.withOptions({ ${FETCH} })`),
    },
    {
      name: "a run round a client derived from a protected one",
      code: client() + run("openai.withOptions({ timeout })"),
    },
    {
      name: "protectedFetch in TanStack's OpenAI adapter",
      code: `${POLICY}${heads.tanstack(FETCH)}\nchat({ adapter });`,
    },
    {
      name: "protectedFetch in LlamaIndex's OpenAI model",
      code: `${POLICY}${heads.llamaIndex(`additionalSessionOptions: { ${FETCH} }`)}\nmodel.chat(request);`,
    },
  ],
  invalid: [
    stacked("a loop round a protected client", LOOP_ON_PROTECTED, /^This loop makes 3 .* sends 9 requests/),
    stacked("a run round a client with another fetch", client("fetch: logged") + run(), /^This policy/),
    stacked(
      "a run round a client whose fetch is replaced",
      client() + run("openai.withOptions({ fetch })"),
      /^This policy/,
    ),
    stacked(
      "a run round one of two clients, of which one is protected",
      client() + run("(isLocal ? new Client() : openai)"),
      /^This policy/,
    ),
    stacked("protectedFetch in a release that is too old for it", client(), /^protectedFetch makes 3/, {
      filename: path.join(scratch({ "package.json": { dependencies: { openai: "4.20.0" } } }), "a.ts"),
    }),
    stacked(
      "protectedFetch in Cohere's client",
      `${POLICY}import { CohereClientV2 } from "cohere-ai";\nnew CohereClientV2({ ${FETCH} });`,
      /^protectedFetch makes 3 attempts\. The Cohere SDK makes 3/,
    ),
    stacked(
      "protectedFetch below LangChain's own retries",
      `${POLICY}import { ChatOpenAI } from "@langchain/openai";\nnew ChatOpenAI({ configuration: { ${FETCH} } }).invoke("a");`,
      /LangChain makes 7/,
    ),
    {
      name: "three attempts round three",
      code: around(""),
      options: AUTOFIX,
      output: null,
      errors: [
        {
          message:
            /makes 3 attempts\. The openai SDK makes 3 of its own, so a lasting failure sends 9 requests/,
          ...placeOf(around(""), "for"),
          suggestions: [edit(TITLE, around(OFF))],
        },
      ],
    },
    {
      name: "a count that is known",
      code: around(", { maxRetries: 4 }"),
      errors: [{ messageId: "multiplied", line: 7, suggestions: [edit(TITLE, around(OFF))] }],
    },
    {
      name: "a count that is not",
      code: around("", UNCOUNTED),
      errors: [{ messageId: "stacked", line: 7, suggestions: [edit(TITLE, around(OFF, UNCOUNTED))] }],
    },
  ],
});
