// `npm start` runs the demonstration; `npm start -- <folder>` runs `llm-recourse check` on that folder.
import { run } from "../cli/program.js";
import { demonstrate } from "./demo.js";

const args = process.argv.slice(2);
if (args.length) {
  // npm runs scripts from the package's root, and says here where the user was.
  process.chdir(process.env.INIT_CWD ?? ".");
  process.exitCode = await run(["check", ...args]);
} else {
  await demonstrate();
}
