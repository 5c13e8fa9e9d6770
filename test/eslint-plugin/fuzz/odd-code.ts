// Draws files of odd but valid retries round LLM and HTTP calls. The same seed gives the same file.

const HEAD = `import OpenAI from "openai";
import Anthropic from "@anthropic-ai/sdk";
import axios from "axios";
import pRetry from "p-retry";
import retry from "async-retry";
import { backOff } from "exponential-backoff";
import { generateText, streamText } from "ai";
import { ChatOpenAI } from "@langchain/openai";
import { handleAll, wrap, retry as retrying } from "cockatiel";
import { isRetryable, policy } from "llm-recourse";
const openai = new OpenAI(), claude = new Anthropic({ maxRetries: 0 }), chat = new ChatOpenAI();
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const CODES = [429, 503, CODES], PATTERNS = [/busy/u, /5\\d\\d/], SEEN = new Set([401]), EMPTY = new Set();
`;

/** Splits a list that is written with spaces between its items. */
const words = (text) => text.trim().split(/\s+/);

/**
 * Each `<name>` is replaced by one of that name's entries. Deep in the tree the first entry is taken, so it must
 * lead to an end.
 */
const GRAMMAR = {
  name: words("note last n error reply input CODES PATTERNS SEEN EMPTY openai undefined Infinity missing"),
  variable: words("note last n reply input"),
  field: words(`status message code name response cause length ok headers error statusCode groups constructor
    __proto__ toString`),
  method: ["<callee>", "<callee>", "<callee>", "then", "catch", "finally"],
  callee:
    words(`push includes has some test match exec startsWith toLowerCase toUpperCase toString trim repeat
    padStart toFixed join then race all isInstance parse stringify Number parseInt Boolean String Set
    isAxiosError bind call at shift slice setTimeout require reject handle sleep isRetryable useMemo constructor`),
  operator: words("=== !== == != < <= > >= + - * / % ** & << >>> in instanceof"),
  assign: words("= += -= *= **= ||= &&= ??="),
  literal:
    words(`0 1 3 401 429 500 1e308 .5 0n 99n "" "401" "rate" 'a"b' "\\0" "\\u2028" null true false NaN [] [,,]
    ({}) this`),
  pattern:
    words(String.raw`/429|rate.?limit/i /HTTP.(\d+)/ /(?<code>\d{3})/ /(.*)*(.*)*(.*)*x/ /(a|a?){999999}$/
    /[\u{1F600}-\u{1F64F}]/u /\p{Lu}+/u /[\w--\d]/v /[\q{ab|c}&&\p{L}]/v /(.)\1+/ /(?<!5)0(?=\d)/gy /(?:)/ /[^]/ /\c{/`),
  value: [
    "<name>",
    "<literal>",
    "<pattern>",
    "error.<field>",
    "(<value>).<field>",
    "(<value>)?.[<value>]",
    "(<value> <operator> <value>)",
    "(<value> && <value>)",
    "(<value> || <value>)",
    "(<value> ?? <value>)",
    "(<value> ? <value> : <value>)",
    "(<value>, <value>)",
    "(!<value>)",
    "(-<value>)",
    "(typeof <value>)",
    "(await <value>)",
    "(<variable> <assign> <value>)",
    "(<variable>++)",
    "`${<value>}\n${<value>}`",
    "tag`\\u${<value>}`",
    "[<arguments>]",
    "({ a: <value>, [<value>]: <value>, ...<value>, get b() { return last; } })",
    "(async (error, { status } = {}, ...[rest]) => <value>)",
    "(class { static a = 1; #b; c() { return #b in this; } })",
    "<callee>(<arguments>)",
    "(<value>).<method>(<arguments>)",
    "error.message.<method>(<arguments>)",
    "<name>?.<method>?.(<arguments>)",
    "new <callee>(<arguments>)",
    "new Error(<arguments>)",
    "new Promise(<arguments>)",
    "Promise.<method>(<arguments>)",
    "import(<value>)",
    "<test>",
    "<call>",
  ],
  arguments: ["", "<value>", "<value>", "<value>, <value>", "...<value>"],
  test: [
    "(n > 2)",
    "(error.status === 429)",
    "<pattern>.test(error.message)",
    "error.message.match(<pattern>)",
    "PATTERNS.some((one) => one.test(error.message))",
    "(!isRetryable(error))",
    "<value>",
  ],
  request: [
    '{ model: "m", messages: input }',
    '{ model: "m", messages: input, stream: true, }',
    "{ model: <value>, messages: <value> /* why */ }",
    "{ ...input }",
    "input",
    "<arguments>",
  ],
  options: ["", "", ", { maxRetries: 0 }", ", { signal: <value> }", ", {}", ", <value>"],
  call: [
    "openai.chat.completions.create(<request>)",
    'openai.responses.create({ model: "m", input }<options>)',
    '(openai?.embeddings.create)({ model: "m", input }<options>)',
    "claude.messages.create(<request>)",
    "new OpenAI(<arguments>).responses.create(<request>)",
    "generateText(<request>)",
    "streamText(<request>)",
    "chat.invoke(input<options>)",
    'fetch("https://api.openai.com/v1/responses", { method: "POST", body: <value> })',
    'axios.post("https://api.anthropic.com/v1/messages", input<options>)',
    "axios.get(<arguments>)",
    "fetch(input)",
    "work(<arguments>)",
  ],
  wait: [
    "await sleep(100);",
    "await sleep(100 * 2 ** n)\n",
    "await sleep(<arguments>);",
    "await new Promise(async (go) => setTimeout(go, <value>));",
    "await new Promise((go) => setTimeout(go));",
    "",
  ],
  leave: ["throw error;", "return <value>;", "return;", "throw <value>;", "process.exit(1);"],
  statement: [
    "note += note;",
    "last = { previous: last, first: last };",
    "last = [last, last];",
    "last = <name>;",
    "<variable> <assign> <value>;",
    "void <value>;",
    "<callee>(<arguments>);",
    "console.warn(error); // why\n",
    "if (<test>) <leave>",
    "if (<test>) <leave>",
    "if (<test>) { <statements> } else { <statements> }",
    "{ const { status = <value>, response: { data } = {}, ...rest } = <value>; <statements> }",
    "{ const [, code] = <value>; <statements> }",
    "switch (<value>) { case 401: case <value>: <statements> break; default: <statements> }",
    "try { <statements> } catch { <statements> }",
    "try { <statements> } finally { <statements> }",
    "for (const item of <value>) { <statements> if (<test>) continue; }",
    "for (last.key in <value>);",
    "do { <statements> } while (<test>);",
    "{ function inner(error) { throw error; } inner(<arguments>); }",
    "<wait>",
  ],
  statements: ["", "<statement>", "<statement>", "<statement> <statement>", "<statement>\n<statements>"],
  attempt: [
    "return await <call>;",
    "return await <call>;",
    "reply = await <call>; break;",
    "reply = await <call>; <statements> return reply;",
    "reply = await <call>; if (reply.ok) return reply; <statements>",
    "<statements> return (await <call>.<method>(<arguments>)).<field>;",
  ],
  caught: [
    "<wait>",
    "<statements> <wait>",
    "<statements> if (<test>) continue; <wait>",
    "if (<test>) <leave> else { <wait> }",
  ],
  body: [
    "try { <attempt> } catch (error) { <caught> }",
    "{\n    try {\n      <attempt>\n    } catch (error) {\n      <caught>\n    }\n  }",
    "{ try { <attempt> } catch { <caught> } finally { <statements> } }",
    "{ try { <attempt> } catch ({ status, message }) { <statements> } <wait> }",
    "{ reply = await <call>.catch(async (error) => { <statements> }); if (reply) break; <wait> }",
    "{ reply = await <call>; if (reply.status !== 429) return reply; <caught> }",
  ],
  settings: [
    "",
    ", { retries: <value> }",
    ", { shouldRetry: async (error) => <test>, }",
    ", { ...<value> }",
    ", (0, {})",
  ],
  retry: [
    "for (let n = 0; n < 30; n++) <body>",
    "for (let n = 1; n <= <value>; n += <value>) <body>",
    "for (let n = 0; n < 3; n++) <body>\n  throw last;",
    "for (;;) <body>",
    "while (true) <body>",
    "while (n++ < 3 && <test>) <body>",
    "outer: while (!reply) <body>",
    "if (input) do <body> while (<test>); else return;",
    "for (const n of [1, 2, 3]) <body>",
    "for (;;) { <retry> }",
    "try { return await <call>; } catch (error) { <statements> <wait> return again(input, work, n + 1); }",
    "return <call>.catch(async (error) => { <statements> setTimeout(again, <value>); });",
    "return pRetry(async () => { <statements> return await <call>; }<settings>);",
    "return retry(async (bail) => { try { return await <call>; } catch (error) { <statements> bail(error); } }<settings>);",
    "last = wrap(last, retrying(handleAll<settings>)); return last.execute(async () => <call>);",
    "return backOff(async () => <call><settings>);",
    "return policy().run(async () => <call><settings>);",
    "<statements> return <call>;",
  ],
  code: ['let note = "x", last = null, reply;\n  <retry>\n  <statements>'],
  function: [
    "{ async function again(input, work, n = 0) {\n  <code>\n} }",
    "{ const again = async (input, work, n) => {\n  <code>\n}; again(missing); }",
    "(class { async again(input, work, n) {\n  <code>\n} });",
  ],
};

const MAX_DEPTH = 9;

/** Mulberry32: numbers from 0 to 1. */
export function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

function expand(template, random, depth) {
  return template.replace(/(?<!\?)<([a-z]+)>/g, (_, name) => {
    const entries = GRAMMAR[name];
    const entry = entries[depth > MAX_DEPTH ? 0 : Math.floor(random() * entries.length)];
    return expand(entry, random, depth + 1);
  });
}

export function oddCode(seed) {
  const random = randomFrom(seed);
  const code = HEAD + expand("<function>\n".repeat(1 + Math.floor(random() * 3)), random, 0);
  return random() < 0.1 ? code.replaceAll("\n", "\r\n") : code;
}
