// Small programs made of interchangeable parts. Each exports `run(world)`, where `world` has the fake provider's
// address, a list of side effects, and a hook that is called as each request arrives.
import fc from "fast-check";

const KEY = 'apiKey: "fake"';
const chat = (list) => `{ model: "m", messages: ${list} }`;

/** `request` takes a list of chat messages, or else a text. */
export const SDKS = {
  openai: {
    head: 'import OpenAI from "openai";',
    client: `new OpenAI({ baseURL: \`\${world.url}/v1\`, ${KEY} })`,
    call: (list, more = "") => `client.chat.completions.create(${chat(list)}${more})`,
    once: ", { maxRetries: 0 }",
    read: "reply.choices[0].message.content",
  },
  anthropic: {
    head: 'import Anthropic from "@anthropic-ai/sdk";',
    client: `new Anthropic({ baseURL: world.url, ${KEY} })`,
    call: (list, more = "") =>
      `client.messages.create({ model: "m", max_tokens: 9, messages: ${list} }${more})`,
    once: ", { maxRetries: 0 }",
    read: "reply.content",
  },
  groq: {
    head: 'import Groq from "groq-sdk";',
    client: `new Groq({ baseURL: world.url, ${KEY} })`,
    call: (list) => `client.chat.completions.create(${chat(list)})`,
    read: "reply.choices[0].message.content",
  },
  together: {
    head: 'import Together from "together-ai";',
    client: `new Together({ baseURL: \`\${world.url}/v1\`, ${KEY} })`,
    call: (list) => `client.chat.completions.create(${chat(list)})`,
    read: "reply.choices[0].message?.content",
  },
  genai: {
    head: 'import { GoogleGenAI } from "@google/genai";',
    client: `new GoogleGenAI({ ${KEY}, httpOptions: { baseUrl: world.url } })`,
    call: (text) => `client.models.generateContent({ model: "m", contents: ${text}, config: { topK: 1 } })`,
    takesText: true,
    read: "reply.text",
  },
  ai: {
    head: 'import { createOpenAI } from "@ai-sdk/openai";\nimport { generateText } from "ai";',
    client: `createOpenAI({ baseURL: \`\${world.url}/v1\`, ${KEY} })`,
    call: (list) => `generateText({ model: client.chat("m"), messages: ${list} })`,
    read: "reply.text",
  },
  langchain: {
    head: 'import { ChatOpenAI } from "@langchain/openai";',
    client: `new ChatOpenAI({ model: "m", ${KEY}, configuration: { baseURL: \`\${world.url}/v1\` } })`,
    call: (list) => `client.invoke(${list})`,
    read: "reply.text",
    // Left alone, it takes over a minute to give up.
    isPatient: true,
  },
  mistral: {
    head: 'import { Mistral } from "@mistralai/mistralai";',
    client: `new Mistral({ serverURL: world.url, ${KEY} })`,
    call: (list) => `client.chat.complete(${chat(list)})`,
    read: "reply.choices[0].message?.content",
  },
  cohere: {
    head: 'import { CohereClientV2 } from "cohere-ai";',
    client: 'new CohereClientV2({ token: "fake", environment: world.url })',
    call: (list) => `client.chat(${chat(list)})`,
    read: "reply.message.content",
  },
  ollama: {
    head: 'import { Ollama } from "ollama";',
    client: "new Ollama({ host: world.url })",
    call: (list) => `client.chat({ model: "m", messages: ${list}, stream: false })`,
    read: "reply.message.content",
  },
  bedrock: {
    head: 'import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";',
    client:
      'new BedrockRuntimeClient({ endpoint: world.url, region: "us-east-1", credentials: { accessKeyId: "fake", secretAccessKey: "fake" } })',
    call: (text) =>
      `client.send(new ConverseCommand({ modelId: "m", messages: [{ role: "user", content: [{ text: ${text} }] }] }))`,
    takesText: true,
    read: "reply.output",
    protocol: "http2",
  },
  fetch: {
    head: "",
    client: "undefined",
    call: (list) =>
      `fetch(\`\${world.url}/v1/chat/completions\`, { method: "POST", body: JSON.stringify(${chat(list)}) })`,
    read: "reply.ok ? await reply.json() : Promise.reject(new RangeError())",
  },
  axios: {
    head: 'import axios from "axios";',
    client: "axios.create({ baseURL: world.url, proxy: false })",
    call: (list) => `client.post(\`\${world.url}/v1/chat/completions\`, ${chat(list)})`,
    read: "reply.data",
  },
};

const STATE = `const state = { text: "field", get next() { world.effects.push("getter"); return this.text; } };
let variable = "variable";
let count = 0;
const queue = ["first", "second", "third", "fourth"];
const take = () => (world.effects.push("take"), queue.shift()!);
const load = async () => (world.effects.push("load"), state.text);
const history = [{ role: "user" as const, content: "history" }];
const change = () => { state.text += "!"; variable += "!"; history.push({ role: "user", content: "later" }); };
const source = { take };`;

const TEXTS = [
  '"literal"',
  "state.text",
  "state.next",
  "variable",
  "`${count++}`",
  "queue.shift()!",
  "source.take()",
  "await load()",
  'count ? "some" : take()',
];
const LISTS = ["history", "[...history]", 'history.map(({ content }) => ({ role: "user", content }))'];

/** Where the call stands. Each leaves the answer in `reply`. */
const PLACES = {
  declaration: (call) => `const reply = await ${call};`,
  arrow: (call) => `const ask = async () => ${call};\nconst reply = await ask();`,
  "if without braces": (call) =>
    `async function ask() {\n  if (world.url) return ${call};\n  throw new Error();\n}\nconst reply = await ask();`,
  "switch case": (call) =>
    `async function ask() {\n  switch (count) {\n    default:\n      return ${call};\n  }\n}\nconst reply = await ask();`,
  "not yet awaited": (call) =>
    `const pending = ${call};\nstate.text = variable = "cleared";\nconst reply = await pending;`,
  "after another effect": (call) => `const [, reply] = [take(), await ${call}];`,
  "a branch not taken": (call) => `if (!world.url) await ${call};\nconst reply = await ${call};`,
  conditional: (call) => `const reply = world.url ? await ${call} : (undefined as never);`,
};

const CATCHES = {
  none: (body) => body,
  translates: (body) =>
    `try {\n${body}\n} catch (error) {\n  throw new TypeError("translated", { cause: error });\n}`,
  reports: (body) =>
    `try {\n${body}\n} catch (error) {\n  world.report(error);\n  throw error;\n} finally {\n  world.effects.push("finally");\n}`,
};

const WAIT = "await new Promise((resolve) => setTimeout(resolve, 1 + Math.random()));";
/** What a retry loop's catch does ahead of its wait. */
const STEPS = [
  "world.report(error);",
  'if (error.status === 400) throw new SyntaxError("translated");',
  "if (error.status === 401) await world.refreshToken();",
  "if (error.status === 401) {\n  await world.refreshToken();\n  continue;\n}",
];
/** How the loop ends. `STEPS` stands for those steps. */
const LOOPS = [
  ["for (let n = 1; ; n++)", `STEPS\nif (n >= 3) throw error;\n${WAIT}`, ""],
  ["for (let n = 1; ; n++)", `if (n >= 3) throw new RangeError("gave up");\nSTEPS\n${WAIT}`, ""],
  ["for (let n = 1; ; n++)", `STEPS\nif (n < 3) {\n  ${WAIT}\n  continue;\n}\nreturn "gave up";`, ""],
  ["for (let n = 0; n < 3; n++)", `STEPS\n${WAIT}`, 'throw new RangeError("gave up");'],
  ["for (let n = 0; n < 3; n++)", `STEPS\n${WAIT}`, "return null;"],
];

function program({ head, client }, body) {
  const lines = `const client = ${client};\n${STATE}\nworld.onRequest = change;\n${body}`.replace(
    /^(?=.)/gm,
    "  ",
  );
  return `${head}\n\nexport async function run(world: { url: string; effects: string[]; onRequest(): void; report(error: unknown): void; refreshToken(): Promise<void> }): Promise<unknown> {\n${lines}\n}\n`;
}

const oneOf = (choices) => fc.constantFrom(...(Array.isArray(choices) ? choices : Object.values(choices)));
const asList = (text) => `[{ role: "user", content: ${text} }]`;

/** A program with a bare call. */
export const bareCalls = (sdk) =>
  fc
    .tuple(oneOf(sdk.takesText ? TEXTS : [...TEXTS.map(asList), ...LISTS]), oneOf(PLACES), oneOf(CATCHES))
    .map(([input, place, handle]) => ({
      sdk,
      code: program(sdk, handle(`${place(sdk.call(input))}\nreturn await (${sdk.read});`)),
    }));

/** The same program, with its client made by a factory in a file of its own. */
export function withClientIn(file, { sdk, code }) {
  const factory = `${sdk.head}\n\nexport const connect = (world: { url: string }) => ${sdk.client};\n`;
  const head = `${sdk.head}\nimport { connect } from "./${file}.js";`;
  return { factory, code: code.replace(sdk.head, head).replace(sdk.client, "connect(world)") };
}

/** A program with a retry loop that repeats a permanent error. */
export const loops = fc
  .tuple(oneOf([SDKS.openai, SDKS.anthropic]), fc.shuffledSubarray(STEPS, { maxLength: 2 }), oneOf(LOOPS))
  .map(([sdk, steps, [head, handler, after]]) => {
    const attempt = `const reply = await ${sdk.call(asList('"literal"'), sdk.once)};\n    return ${sdk.read};`;
    const caught = handler.replace("STEPS", steps.join("\n")).replace(/^(?=.)/gm, "    ");
    return {
      sdk,
      code: program(
        sdk,
        `${head} {\n  try {\n    ${attempt}\n  } catch (error: any) {\n${caught}\n  }\n}\n${after}`,
      ),
    };
  });
