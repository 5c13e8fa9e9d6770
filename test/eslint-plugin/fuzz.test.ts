// `npm run bench -- fuzz` draws from the same generators for longer.
import assert from "node:assert/strict";
import { OPENAI } from "../support/lint.js";
import { LARGE_SHAPES, largeCode } from "./fuzz/large-code.js";
import { oddCode } from "./fuzz/odd-code.js";
import { syntaxErrorIn, trial } from "./fuzz/trial.js";

const FIRST_SEED = Number(process.env.SEED ?? 1);
const FILES = 60;
/** Past the limit on nesting, and within what ESLint can parse. */
const LARGE_SIZE = 210;

function assertSurvives(title, code, options) {
  assert.equal(syntaxErrorIn(code, options.isTypeScript), undefined, `${title} is not valid:\n${code}`);
  const result = trial(code, options);
  assert.equal(result.crash, undefined, `${title}: ${result.crash?.stack}\n${code}`);
  assert.deepEqual(result.brokenEdits, [], `${title}: ${result.brokenEdits[0]?.output}`);
  return result;
}

describe("generated code", () => {
  it("odd retries crash no rule, and every edit parses", () => {
    const results = Array.from({ length: FILES }, (_, n) => FIRST_SEED + n).map((seed) =>
      assertSurvives(`Seed ${seed}`, oddCode(seed), { isTypeScript: seed % 4 === 0 }),
    );
    // The files must be near enough to real retries to reach the rules and their edits.
    assert.ok(new Set(results.flatMap(({ rules }) => rules)).size >= 6);
    assert.ok(results.filter(({ edits }) => edits > 0).length > FILES / 2);
  });

  it("a comma expression keeps its brackets where an edit moves it", () => {
    for (const call of [
      'openai.responses.create({ model: "m", input }, { signal: (note(), input.signal) })',
      'streamText({ model: (note(), input.model), prompt: "Hi" })',
    ]) {
      const code = `import { streamText } from "ai";\n${OPENAI}export const ask = (input) => ${call};`;
      assert.ok(assertSurvives(call, code, {}).edits > 0);
    }
  });

  it("long and deep code crashes no rule", () => {
    for (const shape of LARGE_SHAPES) assertSurvives(shape, largeCode(shape, LARGE_SIZE), { maxEdits: 1 });
  });
});
