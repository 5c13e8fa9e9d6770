import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { diffLines } from "diff";
import { colours } from "../cli/terminal.js";
import { answer, startProvider } from "../test/support/fake-provider.js";
import { node, ROOT } from "./tools.js";

const EXAMPLE = path.join(ROOT, "examples", "support-desk");
const COPY = path.join(ROOT, ".cache", "demo");
const DRILL = "drill overloaded@openai -- node main.js";
const FIX = "fix --fallback anthropic:claude-sonnet-4-5";

/** What the stand-in says, by words in the prompt. */
const ANSWERS = Object.entries({
  "charged twice": "billing",
  "cannot log in": "account",
  "daily digest": "One ticket about billing, and one about an account.",
});

/** A package of its own, so that its policy file is made inside it. The repository has its other dependencies. */
function copyExample(): void {
  fs.rmSync(COPY, { recursive: true, force: true });
  fs.cpSync(EXAMPLE, COPY, { recursive: true });
  const dependencies = { "@ai-sdk/anthropic": "3", "llm-recourse": "file:../..", openai: "6" };
  fs.writeFileSync(path.join(COPY, "package.json"), JSON.stringify({ type: "module", dependencies }));
  fs.mkdirSync(path.join(COPY, "node_modules"));
  fs.symlinkSync(ROOT, path.join(COPY, "node_modules", "llm-recourse"), "junction");
}

/** Runs the built command on the copy, and throws if it does not end as the story says. */
async function show(title: string, command: string, expected: number, env: NodeJS.ProcessEnv): Promise<void> {
  console.log(colours.bold(`\n== ${title}\n$ llm-recourse ${command}\n`));
  const args = [path.join(ROOT, "dist", "cli", "main.js"), ...command.split(" ")];
  // Not `spawnSync`, since the stand-in answers from this process.
  const [exitCode] = await once(spawn(process.execPath, args, { cwd: COPY, env, stdio: "inherit" }), "exit");
  if (exitCode !== expected) throw new Error(`llm-recourse ${command} exited with ${exitCode}.`);
}

function printChanges(): void {
  const textOf = (file: string): string => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
  console.log(colours.bold("\n== What it changed\n"));
  for (const name of fs.readdirSync(COPY).filter((file) => file.endsWith(".js"))) {
    const lines = diffLines(textOf(path.join(EXAMPLE, name)), textOf(path.join(COPY, name)))
      .filter(({ added, removed }) => added || removed)
      .flatMap(({ added, value }) =>
        value
          .split(/\r?\n/)
          .filter((line) => !/^(import |\/\/|$)/.test(line))
          .map((line) => (added ? colours.green(`  + ${line.trim()}`) : colours.red(`  - ${line.trim()}`))),
      );
    if (lines.length) console.log([name, ...lines].join("\n"));
  }
}

/** Drills a copy of the example, fixes it, and drills it again. Both vendors are a stand-in on this machine. */
export async function demonstrate(): Promise<void> {
  node("esbuild.mjs");
  copyExample();
  const vendor = await startProvider(({ text }) =>
    answer(ANSWERS.find(([words]) => text.includes(words))?.[1]),
  );
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RECOURSE_"))),
    PROVIDER_URL: `${vendor.url}/v1`,
    ANTHROPIC_BASE_URL: `${vendor.url}/v1`,
    ANTHROPIC_API_KEY: "example-key",
  };
  console.log(`This is a copy of ${path.relative(ROOT, EXAMPLE)}, in ${path.relative(ROOT, COPY)}.`);
  console.log("It needs no key: a stand-in on this machine plays Anthropic.");
  try {
    await show("What does an outage at OpenAI do to the app?", DRILL, 1, env);
    await show("One command gives it a fallback", FIX, 0, env);
    printChanges();
    await show("The same outage again", DRILL, 0, env);
  } finally {
    await vendor.close();
  }
}
