import fs from "node:fs";
import {
  applyEdits,
  CALL_RULE,
  format,
  lint,
  protect,
  sharedPoliciesFor,
  sourceFiles,
  withSharedPolicy,
  wouldDeclarePolicy,
} from "../../eslint-plugin/standalone/index.js";

/** Does to a folder what "Protect All LLM Calls" does, with no editor. Gives the calls found and those left. */
export async function protectFolder(cwd, { isTrusted = true } = {}) {
  const scanned = sourceFiles({ folder: cwd })
    .map((file) => ({ file, cwd, text: fs.readFileSync(file, "utf8") }))
    .map((request) => ({ request, calls: lint(request).problems.filter(({ rule }) => rule === CALL_RULE) }))
    .filter(({ calls }) => calls.length);
  const policies = sharedPoliciesFor(
    scanned.filter(({ calls }) => wouldDeclarePolicy(calls)).map(({ request }) => request),
  );

  const planned = [];
  for (const { request } of scanned)
    planned.push({ ...request, ...(await protect({ ...withSharedPolicy(request, policies), isTrusted })) });
  for (const policy of policies)
    fs.writeFileSync(policy.file, (isTrusted ? await format(policy) : policy).text);
  for (const { file, text, edits } of planned) fs.writeFileSync(file, applyEdits(text, edits));
  return {
    found: scanned.flatMap(({ calls }) => calls).length,
    left: planned.flatMap(({ file, left }) => left.map((problem) => ({ file, ...problem }))),
    formatErrors: planned.flatMap(({ formatError }) => formatError ?? []),
  };
}
