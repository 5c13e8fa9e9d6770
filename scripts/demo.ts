import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { run as command } from "../cli/program.js";
import { applyEdits, lint, PACKAGE, sourceFiles } from "../eslint-plugin/standalone/index.js";
import { duration, kindInWords, outcomeOf, plural, readLogFile, reasonInWords } from "../report/index.js";
import { answer, failure, type Reply, startProvider } from "../test/support/fake-provider.js";
import { ROOT, run } from "./tools.js";

const EXAMPLE = path.join(ROOT, "examples", "support-desk");
const COPY = path.join(ROOT, ".cache", "demo");

/** What the provider does with each of the example's requests, by a word in the prompt. The last reply repeats. */
function troubles(): Record<string, Reply[]> {
  const busy = failure(429, { headers: { "retry-after-ms": "300" } });
  return {
    "charged twice": [answer("billing")],
    "cannot log in": [busy, busy, busy, answer("account")],
    "export is empty": [failure(503), answer("bug")],
    "daily digest": [
      failure(429, { code: "insufficient_quota", message: "You exceeded your current quota." }),
    ],
  };
}

async function runApp(folder: string, logDir = ""): Promise<void> {
  const scripts = Object.entries(troubles());
  const provider = await startProvider(({ text }) => {
    const [, replies] = scripts.find(([word]) => text.includes(word))!;
    return replies.length > 1 ? replies.shift()! : replies[0]!;
  });
  const startedAt = Date.now();
  try {
    const env = {
      ...process.env,
      PROVIDER_URL: `${provider.url}/v1`,
      RECOURSE_LOG_DIR: logDir,
      RECOURSE_FAULTS: "",
    };
    const { stdout } = await promisify(execFile)(process.execPath, [path.join(folder, "main.js")], { env });
    console.log(stdout.replace(/^(?=.)/gm, "  "));
    const counts = scripts.map(
      ([word]) => `"${word}" ${provider.requests.filter(({ text }) => text.includes(word)).length}`,
    );
    console.log(
      `  ${plural(provider.requests.length, "request")} in ${duration(Date.now() - startedAt)}: ${counts.join(", ")}`,
    );
  } finally {
    await provider.close();
  }
}

/** A package of its own, so that its policy file is made inside it. */
function copyExample(): void {
  fs.rmSync(COPY, { recursive: true, force: true });
  fs.cpSync(EXAMPLE, COPY, { recursive: true });
  const manifest = { type: "module", dependencies: { [PACKAGE]: `file:${path.relative(COPY, ROOT)}` } };
  fs.writeFileSync(path.join(COPY, "package.json"), JSON.stringify(manifest));
  fs.mkdirSync(path.join(COPY, "node_modules"));
  fs.symlinkSync(ROOT, path.join(COPY, "node_modules", PACKAGE), "junction");
}

/** `fix` leaves a suggestion to the author, who would take it in the editor. */
function takeSuggestion(file: string): void {
  const text = fs.readFileSync(file, "utf8");
  const [offer] = lint({ text, file, cwd: COPY }).problems.flatMap(({ offers }) => offers);
  if (!offer) return;
  console.log(`Taking the suggestion in ${path.basename(file)} too: ${offer.title}`);
  fs.writeFileSync(file, applyEdits(text, offer.edits));
}

async function printAttempts(logDir: string): Promise<void> {
  for (const name of fs.readdirSync(logDir)) {
    for (const logged of (await readLogFile(path.join(logDir, name))).runs) {
      const { site, attempts } = logged;
      console.log(`${path.basename(site!.file)}:${site!.line}  ${outcomeOf(logged)}`);
      attempts.forEach((attempt, index) => {
        const result = attempt.kind ? `${attempt.httpStatus} ${kindInWords(attempt.kind)}` : "success";
        console.log(
          `  ${attempt.number}. ${result.padEnd(16)} ${reasonInWords(attempt, attempts[index + 1])}`,
        );
      });
    }
  }
}

/** Lints the example, fixes a copy of it, and runs both against a flaky provider on this machine. */
export async function demonstrate(): Promise<void> {
  const heading = (text: string): void => console.log(`\n== ${text}\n`);
  const logDir = path.join(COPY, "attempts");
  run(process.execPath, ["esbuild.mjs"]);

  heading(`Find: llm-recourse check ${path.relative(ROOT, EXAMPLE)}`);
  await command(["check", EXAMPLE]);

  heading(`Fix: llm-recourse fix, on a copy in ${path.relative(ROOT, COPY)}`);
  copyExample();
  await command(["fix", COPY]);
  sourceFiles({ folder: COPY }).forEach(takeSuggestion);
  console.log();
  await command(["check", COPY]);

  heading("Before: the app as written, against a flaky local provider");
  await runApp(EXAMPLE);
  heading("After: the fixed copy, against the same provider");
  await runApp(COPY, logDir);
  heading("Watch: the attempts that the fixed copy logged");
  await printAttempts(logDir);
  heading(`Sum up: llm-recourse report ${path.relative(ROOT, logDir)}`);
  await command(["report", logDir]);
}
