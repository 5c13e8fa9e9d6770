import { diffLines } from "diff";
import { PACKAGE } from "../../eslint-plugin/settings.js";
import { lint } from "./engine.js";
import { setUp } from "./linter.js";
import { CALL_RULE, type Edit, type LintRequest, type Protection } from "./protocol.js";

/** One edit for each run of changed lines, so that a preview shows them one by one. */
function editsBetween(before: string, after: string): Edit[] {
  const edits: Edit[] = [];
  let offset = 0;
  for (const { value, added, removed } of diffLines(before, after)) {
    const start = offset;
    if (!added) offset += value.length;
    if (!added && !removed) continue;
    const last = edits.at(-1)?.range[1] === start ? edits.pop() : undefined;
    edits.push({ range: [last?.range[0] ?? start, offset], text: (last?.text ?? "") + (added ? value : "") });
  }
  return edits;
}

/** Does to a text what `eslint --fix` does with `autofix: true`, and says what is still unprotected. */
export function protect(request: LintRequest): Protection {
  const { linter, config } = setUp(request, { [`${PACKAGE}/${CALL_RULE}`]: ["error", { autofix: true }] });
  const { output } = linter.verifyAndFix(request.text, config, { filename: request.file });
  const { problems, skipped } = lint({ ...request, text: output });
  if (skipped) throw new Error(`${request.file} could not be protected: ${skipped}`);
  return {
    edits: editsBetween(request.text, output),
    left: problems.filter(({ rule }) => rule === CALL_RULE),
  };
}
