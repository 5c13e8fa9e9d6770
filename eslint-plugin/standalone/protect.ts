import { PACKAGE } from "../settings.js";
import { lint } from "./lint.js";
import { editsBetween } from "./text-diff.js";
import { setUp } from "./linter.js";
import { formatChanges } from "./prettier.js";
import { CALL_RULE, type Formatted, type NewText, type ProtectRequest, type Protection } from "./requests.js";

/** A Prettier that fails costs the layout, and not the edits. */
export async function format({ file, text, before = "" }: NewText): Promise<Formatted> {
  try {
    return { text: await formatChanges(file, before, text) };
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return { text, formatError: (stderr || message).trim().split("\n")[0] };
  }
}

/** Does to a text what `eslint --fix` does with `autofix: true`, and says what is still unprotected. */
export async function protect({ isTrusted, ...request }: ProtectRequest): Promise<Protection> {
  const { file, text: before } = request;
  const { linter, config } = setUp(request, { [`${PACKAGE}/${CALL_RULE}`]: ["error", { autofix: true }] });
  const { output } = linter.verifyAndFix(before, config, { filename: file });
  const { text, formatError }: Formatted = isTrusted
    ? await format({ file, text: output, before })
    : { text: output };
  const { problems, skipped } = lint({ ...request, text });
  if (skipped) throw new Error(`${file} could not be protected: ${skipped}`);
  return {
    edits: editsBetween(before, text),
    left: problems.filter(({ rule }) => rule === CALL_RULE),
    formatError,
  };
}
