import { scratch } from "./files.js";

const OPTIONS = 'baseURL: "http://127.0.0.1:9", apiKey: "fake"';

export const SHARED_CLIENT = `import OpenAI from "openai";\n\nexport const openai = new OpenAI({ ${OPTIONS} });\n`;

const CHAT = `const completion = await openai.chat.completions.create({
    model: "gpt-4o-mini",
    messages: [{ role: "user", content: prompt }],
  });
  return completion.choices[0].message.content;`;

/** What a file imports, and its call. They take turns, so that a quarter of the files share one client. */
const KINDS = [
  [`import OpenAI from "openai";\n\nconst openai = new OpenAI({ ${OPTIONS} });`, CHAT],
  ['import { openai } from "../client.js";', CHAT],
  [
    `import Anthropic from "@anthropic-ai/sdk";\n\nconst anthropic = new Anthropic({ ${OPTIONS} });`,
    `const message = await anthropic.messages.create({
    model: "claude-haiku-4-5",
    max_tokens: 200,
    messages: [{ role: "user", content: prompt }],
  });
  return message.content;`,
  ],
  [
    `import { createOpenAI } from "@ai-sdk/openai";\nimport { generateText } from "ai";\n\nconst openai = createOpenAI({ ${OPTIONS} });`,
    `const { text } = await generateText({ model: openai("gpt-4o-mini"), prompt });
  return text;`,
  ],
];

export const jobName = (index) => `src/part-${Math.floor(index / 50)}/job-${index}.ts`;

function job(index) {
  const [head, call] = KINDS[index % KINDS.length];
  return `${head}

interface Ticket {
  title: string;
  notes: string[];
}

function promptFor({ title, notes }: Ticket): string {
  return ["Task ${index}", title, ...notes.filter(Boolean)].join("\\n");
}

export async function job${index}(ticket: Ticket) {
  const prompt = promptFor(ticket);
  ${call}
}
`;
}

/** A package in which each of `count` files makes one bare call. `files` has what they hold. */
export function largeWorkspace(count = 1000) {
  const jobs = Array.from({ length: count }, (_, index) => [jobName(index), job(index)]);
  const files = { "src/client.ts": SHARED_CLIENT, ...Object.fromEntries(jobs) };
  const dependencies = { "llm-recourse": "*", ai: "6", "@ai-sdk/openai": "3" };
  return { folder: scratch({ "package.json": { type: "module", dependencies }, ...files }), files };
}
