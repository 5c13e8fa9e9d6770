// Format, lint and types.
import { node } from "./tools.js";

const CHECKS = {
  // Prettier would list the files in ignored folders too, where tests are making and removing them.
  Format: ["node_modules/prettier/bin/prettier.cjs", "--check", ".", "!**/.cache/**"],
  "Rule table": ["--import=tsx", "scripts/rule-table.ts", "--check"],
  Lint: ["node_modules/eslint/bin/eslint.js", "--max-warnings=0", "."],
  Types: ["node_modules/typescript/bin/tsc"],
};

for (const [title, args] of Object.entries(CHECKS)) {
  try {
    node(...args);
    console.log(`\n== ${title}: passed`);
  } catch {
    console.log(`\n== ${title}: FAILED`);
    process.exitCode = 1;
  }
}
