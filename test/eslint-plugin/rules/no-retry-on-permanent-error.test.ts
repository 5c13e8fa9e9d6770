import { AUTOFIX, edit, placeOf, testRule } from "../../support/rule-tester.js";
import { CAP, loop, ours, WAIT } from "./loops.js";

const TITLE = "Stop retrying on a permanent error";
const imports = ours("isPermanent");

function guarded(name, before, after, head) {
  const [code, output] = [loop({ head, caught: before }), loop({ head, imports, caught: after })];
  const error = { messageId: "permanent", ...placeOf(code, "for"), suggestions: [edit(TITLE, output)] };
  return { name, code, options: AUTOFIX, output, errors: [error] };
}

const UNKNOWN = loop({ caught: ["await tidy();", CAP, WAIT] });
const REPAIRED = loop({ caught: [CAP, "await renewToken();", WAIT] });
const TRANSLATE = 'if (error.code === "quota") throw new PlanError();';

testRule("no-retry-on-permanent-error", {
  valid: [
    {
      name: "a guard of ours",
      code: loop({ imports, caught: ["if (isPermanent(error)) throw error;", WAIT] }),
    },
    { name: "a guard by status", code: loop({ caught: ["if (error.status < 500) throw error;", WAIT] }) },
  ],
  invalid: [
    {
      name: "a policy is told which option to change",
      code: 'import { policy } from "llm-recourse";\npolicy({ maxAttempts: { auth: 3 } });',
      errors: [{ message: /retries a 401.* Leave that kind out of `maxAttempts`\./ }],
    },
    guarded("joins the cap", [CAP, WAIT], ["if (n === 3 || isPermanent(error)) throw error;", WAIT]),
    guarded(
      "follows a report, and leaves as the last attempt does",
      ["console.warn(error);", "if (n === 3) return null;", WAIT],
      ["console.warn(error);", "if (n === 3 || isPermanent(error)) return null;", WAIT],
    ),
    guarded(
      "follows a translation, but not the notice of a retry",
      [TRANSLATE, 'console.log("Again");', WAIT],
      [TRANSLATE, "if (isPermanent(error)) break;", 'console.log("Again");', WAIT],
      "for (let n = 0; n < 3; n++)",
    ),
    guarded(
      "joins a choice to retry",
      ["if (n < 3) { await sleep(100); continue; }", "throw new AppError(error);"],
      ["if (n < 3 && !isPermanent(error)) { await sleep(100); continue; }", "throw new AppError(error);"],
    ),
    {
      name: "is only suggested after a call that may mend the failure",
      code: UNKNOWN,
      options: AUTOFIX,
      output: null,
      errors: [
        {
          messageId: "permanent",
          line: 5,
          suggestions: [
            edit(
              `${TITLE} (check that \`tidy\` does not mend a permanent failure)`,
              loop({
                imports,
                caught: ["await tidy();", "if (n === 3 || isPermanent(error)) throw error;", WAIT],
              }),
            ),
          ],
        },
      ],
    },
    {
      name: "is not offered after one that does",
      code: REPAIRED,
      options: AUTOFIX,
      output: null,
      errors: [
        {
          message: /No edit is offered, because `renewToken` may mend the failure/,
          line: 5,
          suggestions: [],
        },
      ],
    },
  ],
});
