import { Command, CommanderError, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import { printable, warn } from "./terminal.js";
import { NOT_DONE, UsageError } from "./usage-error.js";

const AGENT_GUIDE = "node_modules/llm-recourse/docs/agents.md";

function formatOption(...formats: string[]): Option {
  return new Option("--format <format>", "how to print the result").choices(formats).default(formats[0]);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Runs the command line with `args`, and gives its exit code. */
export async function run(args: string[]): Promise<number> {
  let exitCode = 0;
  const program = new Command(manifest.name)
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError(`Run "${manifest.name} --help" for the commands and their options.`)
    .addHelpText(
      "after",
      `\nExit codes: 0 no errors, 1 errors found or a drill failed, 2 wrong use or nothing checked.\nFor coding agents: ${AGENT_GUIDE}`,
    )
    .exitOverride();

  // Each command is loaded when it is run, so that `report` does not wait for the parser.
  program
    .command("check")
    .description("find bare LLM calls and faulty retries")
    .argument("[paths...]", "files and folders", ["."])
    .addOption(formatOption("text", "json", "sarif", "github"))
    .option("--since <git ref>", "report only on lines that have changed since that commit or branch")
    .action(async (paths, options) => {
      exitCode = await (await import("./check/command.js")).check(paths, options);
    });
  program
    .command("fix")
    .description("make the edits that are known to be safe, and list what is left")
    .argument("[paths...]", "files and folders", ["."])
    .option(
      "--fallback <provider>:<model>",
      "answer from this model when a call's own fails: openai, anthropic or google",
    )
    .option("--suggestions", "also make the edits that need a look")
    .option("--dry-run", "print a diff, and write nothing")
    .action(async (paths, options) => {
      exitCode = await (await import("./fix/command.js")).fix(paths, options);
    });
  program
    .command("report")
    .description("sum up attempt logs by call, and advise on what to change")
    .argument("<logs...>", "files, folders, or - for standard input")
    .addOption(formatOption("text", "json", "html"))
    .action(async (logs, options) => {
      exitCode = await (await import("./report/command.js")).report(logs, options);
    });

  program
    .command("drill")
    .description("run a command while its LLM requests fail, and give a verdict on each call")
    .usage("<kind>[:<share>][@<selector>] [options] -- <command...>")
    .argument("<fault>", "such as overloaded@openai, timeout@gpt-5 or rate_limit:0.3")
    .argument("<command...>", "your own, such as npm test")
    .option("--allow <file[:line] or name>", "let this call fail; may be repeated", collect)
    .option("--patience <seconds>", "how long a call may wait before it counts as hung (default: 90)")
    .addOption(formatOption("text", "json", "github"))
    .action(async (fault, command, options) => {
      exitCode = await (await import("./drill/command.js")).drill(fault, command, options);
    });
  program
    .command("watch")
    .description("run a command, and log the attempts of all its LLM calls, protected or not")
    .usage("-- <command...>")
    .argument("<command...>", "your own, such as npm run dev")
    .action(async (command) => {
      exitCode = await (await import("./drill/watch.js")).watch(command);
    });

  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : NOT_DONE;
    const { message, stack, syscall } = error as NodeJS.ErrnoException;
    warn(error instanceof UsageError || syscall ? printable(message) : String(stack ?? error));
    // Exit code 1 means findings, so a crash must not end with it.
    return NOT_DONE;
  }
}
