// `npm start` runs the demonstration; `npm start -- <folder>` lints that folder.
import path from "node:path";
import { demonstrate } from "./demo.js";
import { lintFolder } from "./lint-folder.js";

const [folder] = process.argv.slice(2);
try {
  if (folder === undefined) await demonstrate();
  else {
    // npm runs scripts from the package's root, and says here where the user was.
    const problems = await lintFolder(path.resolve(process.env.INIT_CWD ?? "", folder));
    process.exitCode = problems.some(({ severity }) => severity === "error") ? 1 : 0;
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
}
