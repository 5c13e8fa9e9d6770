// Lints generated files for FUZZ_SECONDS, starting at SEED. A file that fails is kept in .cache/fuzz/.
import fs from "node:fs";
import { LARGE_SHAPES, largeCode } from "../eslint-plugin/fuzz/large-code.js";
import { oddCode, randomFrom } from "../eslint-plugin/fuzz/odd-code.js";
import { syntaxErrorIn, trial } from "../eslint-plugin/fuzz/trial.js";
import { check } from "./report.js";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 60);
const FIRST_SEED = Number(process.env.SEED ?? Date.now() % 1e9);
const FOLDER = ".cache/fuzz";
/** One file in this many is long or deep, rather than odd. */
const LARGE_EVERY = 50;
const MAX_SIZE = 500;
const GOAL_MS = 1000;

function draw(seed) {
  if (seed % LARGE_EVERY) return { code: oddCode(seed), isTypeScript: seed % 4 === 0 };
  const shape = LARGE_SHAPES[(seed / LARGE_EVERY) % LARGE_SHAPES.length];
  // A large file can have hundreds of edits, and each means parsing all of it.
  return { code: largeCode(shape, Math.ceil(randomFrom(seed)() * MAX_SIZE)), maxEdits: 5 };
}

function keep(name, code) {
  fs.mkdirSync(FOLDER, { recursive: true });
  fs.writeFileSync(`${FOLDER}/${name}.js`, code);
  return `${FOLDER}/${name}.js`;
}

const totals = { files: 0, skipped: 0, edits: 0, crashes: 0, brokenEdits: 0 };
let slowest = { ms: 0 };
const endsAt = performance.now() + SECONDS * 1000;
for (let seed = FIRST_SEED; performance.now() < endsAt; seed++) {
  const { code, ...options } = draw(seed);
  if (syntaxErrorIn(code, options.isTypeScript)) {
    totals.skipped++;
    continue;
  }
  const { crash, edits, brokenEdits, ms } = trial(code, options);
  totals.files++;
  totals.edits += edits;
  totals.crashes += crash ? 1 : 0;
  totals.brokenEdits += brokenEdits.length;
  if (ms > slowest.ms) slowest = { ms, seed, code };
  if (crash) console.log(`${keep(seed, code)}: ${crash.stack}`);
  for (const [index, { error, output }] of brokenEdits.entries())
    console.log(`${keep(seed, code)}, edited to ${keep(`${seed}-edit-${index}`, output)}: ${error}`);
}

console.log(`${totals.files} files from seed ${FIRST_SEED} in ${SECONDS} s, and ${totals.edits} edits`);
console.log(`${totals.skipped} more were skipped, since ESLint alone cannot get through them`);
console.log(`The slowest took ${Math.round(slowest.ms)} ms: ${keep(slowest.seed, slowest.code)}`);
check(`no crash (${totals.crashes})`, totals.crashes === 0);
check(`no edit that does not parse (${totals.brokenEdits})`, totals.brokenEdits === 0);
check("no file over a second", slowest.ms <= GOAL_MS);
