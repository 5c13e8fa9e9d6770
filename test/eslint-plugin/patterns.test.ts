import assert from "node:assert/strict";
import fc from "fast-check";
import { Budget, TooComplex } from "../../eslint-plugin/analysis/budget.js";
import { isFoundIn } from "../../eslint-plugin/analysis/paths/patterns.js";

const ATOMS = String.raw`4 0 1 u A d . \d \D \w \W \s \x20 [0-3] [^A-Z] [^\d] []`.split(" ");
const { source } = fc.letrec((tie) => ({
  source: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(...ATOMS, "^", "$", "\\b", "\\B", ""),
    fc.tuple(tie("source"), fc.constantFrom("", "", "|"), tie("source")).map((parts) => parts.join("")),
    fc
      .tuple(fc.constantFrom("(", "(?=", "(?!", "(?<=", "(?<!"), tie("source"))
      .map(([open, inner]) => `${open}${inner})`),
    fc
      .tuple(tie("source"), fc.constantFrom("?", "*", "+?", "{2}", "{1,3}", "{9,}"))
      .map(([inner, count]) => `(?:${inner})${count}`),
  ),
}));

describe("the matcher of a guard's regex", () => {
  it("agrees with JavaScript's own", () => {
    const text = fc.constantFrom("401 und", "418", "400 bad");
    const agrees = (pattern, sample) =>
      isFoundIn(new RegExp(pattern), sample, new Budget(Infinity)) === new RegExp(pattern, "i").test(sample);
    fc.assert(fc.property(source, text, agrees), { seed: 1, numRuns: 3000 });
  });

  it("takes few steps where backtracking would take years", () => {
    const nested = new RegExp(`${"(".repeat(12)}.${"*)".repeat(12)}*!`);
    assert.equal(isFoundIn(nested, "401 unauthorized", new Budget(5000)), false);
    assert.equal(isFoundIn(/(.?){999999999}d$/, "401 unauthorized", new Budget(5000)), true);
    assert.throws(() => isFoundIn(nested, "401 unauthorized", new Budget(100)), TooComplex);
  });

  it("has no verdict on what it does not follow", () => {
    for (const regex of [/(4)\1/, /\p{L}/u, new RegExp("x|".repeat(5000))])
      assert.equal(isFoundIn(regex, "401", new Budget(Infinity)), undefined);
  });
});
