// Files that are very long or very deep in one way each, by a given size.
import { OPENAI, SLEEP } from "../../support/lint.js";

const CALL = 'openai.responses.create({ model: "m", input })';
const times = (size, write, separator = "\n") =>
  Array.from({ length: size }, (_, n) => write(n)).join(separator);
const nest = (size, open, inside, close) => open.repeat(size) + inside + close.repeat(size);
const sum = (size, term) => times(size, () => term, " + ");

const inFunction = (code, name = "ask") => `export async function ${name}(input) {\n${code}\n}\n`;
const loop = ({ work = `return await ${CALL};`, caught = "", delay = "100", test = "n < 3" }) =>
  `for (let n = 0; ${test}; n++) {\ntry {\n${work}\n} catch (error) {\n${caught}\nawait sleep(${delay});\n}\n}`;
const retry = (parts) => inFunction(loop(parts));
const request = (input) => `openai.responses.create({ model: "m", input: ${input} })`;
const bare = (input) => inFunction(`return await ${request(input)};`);

const SHAPES = {
  "else-if in a catch": (size) =>
    retry({ caught: times(size, (n) => `if (error.a === ${n}) throw error;`, " else ") }),
  "else-if round calls": (size) =>
    inFunction(times(size, (n) => `if (input === ${n}) await ${n % 50 ? "other()" : CALL};`, " else ")),
  "else-if after a call": (size) =>
    inFunction(`await ${CALL};\n${times(size, (n) => `if (input.a) input.b = ${n};`, " else ")}`),
  "cases in a catch": (size) =>
    retry({ caught: `switch (error.a) { ${times(size, (n) => `case ${n}: note();`)} }` }),
  "variables and branches in a catch": (size) =>
    retry({ caught: times(size, (n) => `let v${n} = ${n}; if (odd) v${n}++;`) }),
  "exits from a catch": (size) => retry({ caught: times(size, () => "try { if (odd) continue; } catch {}") }),
  "blocks in a catch": (size) => retry({ caught: nest(size, "{", "note();", "}") }),
  // ESLint itself takes twice as long with each level, so these are many rather than deep.
  "finally in finally": (size) =>
    retry({ caught: nest(5, "try { if (odd) continue; } finally {", "", "}").repeat(Math.ceil(size / 100)) }),
  "many costly retries": (size) =>
    `const note = (error) => { ${"error.a = [1, 2];".repeat(500)} };\n${times(Math.ceil(size / 5), (n) => inFunction(loop({ caught: "note(error);" }), `ask${n}`))}`,
  "a pattern in a catch": (size) => retry({ caught: `const ${nest(size, "{ a: ", "b", "}")} = error;` }),
  "a long guard": (size) =>
    retry({ caught: `if (${times(size, (n) => `error.status === ${n + 500}`, " || ")}) throw error;` }),
  "a long list in a guard": (size) =>
    `const CODES = [${times(size, String, ",")}];\n${retry({ caught: "if (CODES.some((code) => CODES.includes(code + 0.5))) throw error;" })}`,
  "a long regex in a guard": (size) =>
    retry({ caught: `if (/${times(size, (n) => `e${n}`, "|")}/.test(error.message)) throw error;` }),
  "a deep regex in a guard": (size) =>
    retry({ caught: `if (/${nest(size, "(", ".", ")*")}!/.test(error.message)) throw error;` }),
  "a long loop test": (size) => retry({ test: times(size, () => "n < 3", " && ") }),
  "a sum as a delay": (size) => retry({ delay: sum(size, "n") }),
  "a sum in a retried request": (size) => retry({ work: `return await ${request(sum(size, "input"))};` }),
  "a sum in a request": (size) => bare(sum(size, "input.text")),
  "a sum as a URL": (size) =>
    inFunction(`await fetch(${sum(size, "input")} + "/v1/chat/completions", { method: "POST" });`),
  "a call at the start of a sum": (size) => inFunction(`return (await ${CALL}) + ${sum(size, "input")};`),
  "choices in a request": (size) => bare(`${"input.a ? input.b : ".repeat(size)}input`),
  "defaults in a request": (size) => bare(times(size, () => "input.a", " ?? ")),
  "members in a request": (size) => bare(`input${".a".repeat(size)}`),
  "methods in a request": (size) => bare(`input${".trim()".repeat(size)}`),
  "objects in a request": (size) => bare(nest(size, "{ a: ", "input", "}")),
  "lists in a fallback": (size) =>
    inFunction(`try { return await ${CALL}; } catch { return ${nest(size, "[", "", "]")}; }`),
  "handlers after a call": (size) => inFunction(`return ${CALL}${".then(note)".repeat(size)};`),
  "readers after a call": (size) => retry({ work: `return await ${CALL}${".withResponse()".repeat(size)};` }),
  "steps of a chain": (size) =>
    `import { ChatOpenAI } from "@langchain/openai";\nnew ChatOpenAI()${".pipe(step)".repeat(size)}.invoke("a");`,
  "callbacks round a call": (size) => inFunction(nest(size, "each(async () => ", CALL, ")")),
  "loops round a call": (size) => inFunction(nest(size, "while (odd) {", loop({}), "}")),
  "tries round a call": (size) =>
    inFunction(nest(size, "try {", `await ${CALL};`, "} catch (error) { throw error; }")),
  "aliases of a client": (size) =>
    `const a0 = openai;\n${times(size, (n) => `const a${n + 1} = a${n}; ${n % 20 ? "" : `a${n}.models.list();`}`)}\na${size}.responses.create({});`,
  "aliases of a request": (size) =>
    inFunction(
      `const a0 = { input };\n${times(size, (n) => `const a${n + 1} = a${n};`)}\nawait ${request(`a${size}`)};`,
    ),
  "spreads of a request": (size) =>
    inFunction(
      `const a0 = { input };\n${times(size, (n) => `const a${n + 1} = { ...a${n}, ...a${n} };`)}\nawait ${request(`a${size}`)};`,
    ),
  "aliases of a delay": (size) =>
    `const a0 = 1;\n${times(size, (n) => `const a${n + 1} = a${n} + a${n};`)}\n${retry({ delay: `a${size}`, test: `n < a${size}` })}`,
  "waits in waits": (size) =>
    `const wait0 = sleep;\n${times(size, (n) => `const wait${n + 1} = (ms) => wait${n}(ms);`)}\n${retry({ caught: `await wait${size}(1);` })}`,
  "a chain of callers": (size) =>
    `const f0 = (input) => ${CALL};\n${times(size, (n) => `const f${n + 1} = (input) => f${n}(input);`)}`,
  "many callers": (size) =>
    `const f = (input) => ${CALL};\n${times(size, (n) => inFunction("await f(input);", `ask${n}`))}`,
  "callers in a web": (size) =>
    times(size, (n) =>
      inFunction(`${times(3, (k) => `ask${(n * 7 + k) % size}(input);`)}${n % 50 ? "" : CALL}`, `ask${n}`),
    ),
  "many restarts": (size) =>
    inFunction(
      `try { return await ${CALL}; } catch (error) { ${times(size, () => "if (odd) return ask(input);")} }`,
    ),
  "classes that extend": (size) =>
    `class C0 { client = openai; }\n${times(size, (n) => `class C${n + 1} extends C${n} {}`)}\nnew C${size}().client.responses.create({});`,
};

export const LARGE_SHAPES = Object.keys(SHAPES);

export function largeCode(shape, size) {
  return OPENAI + SLEEP + SHAPES[shape](size);
}
