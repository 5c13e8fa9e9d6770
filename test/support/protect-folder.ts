import fs from "node:fs";
import { CALL_RULE, lint, protect, sourceFiles } from "../../eslint-plugin/standalone/index.js";

/** Does to a folder what "Protect All LLM Calls" does, with no editor. Gives the calls found and those left. */
export async function protectFolder(cwd, { isTrusted = true } = {}) {
  const files = sourceFiles({ folder: cwd })
    .map((file) => ({ file, cwd, text: fs.readFileSync(file, "utf8") }))
    .map((request) => ({
      ...request,
      calls: lint(request).problems.filter(({ rule }) => rule === CALL_RULE),
    }))
    .filter(({ calls }) => calls.length);
  const { changes, left } = await protect({ files, isTrusted });
  for (const { file, text } of changes) fs.writeFileSync(file, text);
  return {
    found: files.flatMap(({ calls }) => calls).length,
    left: left.map(({ file, problem }) => ({ file, ...problem })),
    formatErrors: changes.flatMap(({ formatError }) => formatError ?? []),
  };
}
