import { Linter } from "eslint";
import plugin from "../../../eslint-plugin/index.js";
import { applySuggestion, configFor } from "../../support/lint.js";

const linter = new Linter({ cwd: "/project" });
const FIXING = Object.fromEntries(
  Object.keys(plugin.configs.strict.rules).map((rule) => [rule, ["error", { autofix: true }]]),
);

function verify(code, rules, isTypeScript) {
  const config = configFor({ rules, ...(!isTypeScript && { parser: null }) });
  return linter.verify(code, config, `/project/a.${isTypeScript ? "ts" : "js"}`);
}

/** The lesser of clock and processor time: the first counts other processes, and the second other threads. */
function stopwatch() {
  const [clock, processor] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(processor);
    return Math.min(performance.now() - clock, (user + system) / 1000);
  };
}

/** Why ESLint, with no rules, cannot get through the code. */
export function syntaxErrorIn(code, isTypeScript = false) {
  try {
    return verify(code, {}, isTypeScript).find(({ fatal }) => fatal)?.message;
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    throw error;
  }
}

/** Runs every rule on valid code, and parses the result of each fix and suggestion. */
export function trial(code, { isTypeScript = false, maxEdits = Infinity } = {}) {
  const elapsedMs = stopwatch();
  let messages;
  try {
    messages = verify(code, FIXING, isTypeScript);
  } catch (crash) {
    return { crash, rules: [], edits: 0, brokenEdits: [], ms: elapsedMs() };
  }
  const ms = elapsedMs();
  const edits = messages.flatMap(({ fix, suggestions = [] }) => [...(fix ? [{ fix }] : []), ...suggestions]);
  const outputs = [...new Set(edits.map((edit) => applySuggestion(code, edit)))].slice(0, maxEdits);
  const brokenEdits = outputs.flatMap((output) => {
    const error = syntaxErrorIn(output, isTypeScript);
    return error ? [{ error, output }] : [];
  });
  return { rules: messages.flatMap(({ ruleId }) => ruleId ?? []), edits: outputs.length, brokenEdits, ms };
}
