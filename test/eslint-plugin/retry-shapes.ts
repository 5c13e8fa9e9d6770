import { OPENAI, SLEEP } from "../support/lint.js";

export const [PERMANENT, JITTER, BACKOFF, UNBOUNDED, STACKED] = [
  "no-retry-on-permanent-error",
  "require-jitter",
  "require-backoff",
  "no-unbounded-retry",
  "no-stacked-retries",
];

const GUARD = "if (error.status < 500) throw error;";
const JITTERED = "await sleep(100 * Math.random());";
const ASK = "openai.chat.completions.create({ model, messages })";
const ONCE = ASK.replace("})", "}, { maxRetries: 0 })");

const fn = (body, head = "") => `${SLEEP}${head}\nexport async function f(work, url, options) {\n${body}\n}`;
const loop = (handler, head, work = "work()") =>
  fn(
    `for (let attempt = 0; attempt < 3; attempt++) {\n  try {\n    return await ${work};\n  } catch (error) {\n    ${handler}\n  }\n}`,
    head,
  );
const guarded = (guard, head) => loop(`${guard}\n${JITTERED}`, head);
const waiting = (wait, head) => loop(`${GUARD}\n${wait}`, head);
const fetching = (body) => fn(`for (let n = 0; n < 3; n++) {\n${body}\n${JITTERED}\n}`);
const library = (module, call, name = "retry") => fn(`return ${call};`, `import ${name} from "${module}";`);
const COCKATIEL = "{ retry, handleAll, handleWhen, ConstantBackoff, ExponentialBackoff }";
const OURS = 'import { backoffDelay, isPermanent, policy, protectedFetch, withJitter } from "llm-recourse";';

/** A title, the code, and the rules that it breaks. */
export const RETRIES = [
  ["no guard", guarded(""), PERMANENT],
  ["only the count", guarded("if (attempt === 2) throw error;"), PERMANENT],
  [
    "a handler for the last attempt only",
    guarded("if (attempt === 2) return handleFailure(error);"),
    PERMANENT,
  ],
  ["a branch that only logs", guarded("if (error.odd) console.log(error);"), PERMANENT],
  [
    "a deny list that misses 401",
    guarded("if ([402, 404].includes(error.response?.status)) throw error;"),
    PERMANENT,
  ],
  [
    "a deny list that misses 400",
    guarded("if (error.status === 401 || error.status === 403) throw error;"),
    PERMANENT,
  ],
  [
    "a predicate that stops only aborts",
    guarded("if (fatal(error)) throw error;", 'const fatal = (e) => e.name === "AbortError";'),
    PERMANENT,
  ],
  ["a base class", guarded("if (!(error instanceof OpenAI.APIError)) throw error;"), PERMANENT],
  [
    "a full deny list",
    guarded("if (FATAL.has(error.status)) throw error;", "const FATAL = new Set([400, 401, 403]);"),
  ],
  [
    "an allow list through a variable",
    guarded("const busy = error.status === 429;\nif (!busy) throw error;"),
  ],
  [
    "a predicate with a switch",
    guarded(
      "if (!again(error)) break;",
      "function again({ status }) {\n  switch (status) {\n    case 429:\n    case 503:\n      return true;\n    default:\n      return false;\n  }\n}",
    ),
  ],
  ["message text", guarded("if (!/rate limit|overloaded/i.test(error.message)) throw error;")],
  ["an error class", guarded("if (!(error instanceof OpenAI.RateLimitError)) throw error;")],
  ["a predicate that cannot be seen", guarded("if (!options.shouldRetry(error)) throw error;")],
  ["a helper that may rethrow", guarded("throwIfFatal(error);")],
  ["a 401 that renews the token", guarded("if (error.status !== 401) throw error;\nawait renew();")],
  ["isPermanent", guarded("if (isPermanent(error)) throw error;", OURS)],
  ["local work", loop(JITTERED, 'import fs from "node:fs/promises";', "fs.rename(url, options)")],

  [
    "fetch that throws on !ok",
    fetching(
      "try {\n  const response = await fetch(url);\n  if (!response.ok) throw new Error(`HTTP ${response.status}`);\n  return response;\n} catch {}",
    ),
    PERMANENT,
  ],
  [
    "fetch with no try",
    fetching("const response = await fetch(url);\nif (response.ok) return response;"),
    PERMANENT,
  ],
  ["fetch that returns a 401", fetching("try {\n  return await fetch(url);\n} catch {}")],
  [
    "fetch that checks the status",
    fetching("const { status } = await fetch(url);\nif (status !== 503) return status;"),
  ],
  ["axios", loop(JITTERED, 'import axios from "axios";', "axios.get(url)"), PERMANENT],

  ["a fixed wait", waiting("await sleep(500);"), JITTER],
  [
    "an inline wait that doubles",
    waiting("await new Promise((resolve) => setTimeout(resolve, 2 ** attempt));"),
    JITTER,
  ],
  [
    "a renamed timer",
    waiting(
      "await nap(DELAYS[attempt]);",
      'import { setTimeout as nap } from "node:timers/promises";\nconst DELAYS = [1, 2];',
    ),
    JITTER,
  ],
  [
    "randomness that flows elsewhere",
    waiting("const id = Math.random();\nconsole.log(id);\nawait sleep(500);"),
    JITTER,
  ],
  [
    "randomness in another caller of sleep",
    waiting("await sleep(500);", "export const other = () => sleep(Math.random());"),
    JITTER,
  ],
  [
    "backoffDelay with no jitter",
    waiting('await sleep(backoffDelay(attempt + 1, { jitter: "none" }));', OURS),
    JITTER,
  ],
  [
    "jitter through a helper",
    waiting(
      "await sleep(delayFor(attempt));",
      "function delayFor(n) {\n  let ms = 2 ** n;\n  ms += spread();\n  return Math.min(ms, 9);\n}\nconst spread = () => Math.random();",
    ),
  ],
  [
    "jitter inside the sleep",
    waiting("await pause(500);", "const pause = (ms) => sleep(ms * Math.random());"),
  ],
  ["withJitter", waiting("await sleep(withJitter(500));", OURS)],
  ["the server's figure", waiting('await sleep(error.headers["retry-after"] * 1000);')],
  ["a delay that cannot be seen", waiting("await sleep(options.delayFor(attempt));")],
  ["no wait", waiting(""), BACKOFF],
  ["a hook that may wait", waiting("await options.onRetry(attempt);")],

  [
    "while with a flag",
    fn(
      `let done = false;\nlet tries = 0;\nwhile (!done && tries++ < 3) {\n  try {\n    await work();\n    done = true;\n  } catch {\n    await sleep(1);\n  }\n}`,
    ),
    PERMANENT,
    JITTER,
  ],
  [
    "a table of delays",
    fn(
      "for (const ms of [1, 2]) {\n  try {\n    return await work();\n  } catch {\n    await sleep(ms);\n  }\n}",
    ),
    PERMANENT,
    JITTER,
  ],
  ["no cap", guarded(GUARD).replace("attempt < 3", ""), UNBOUNDED],
  [
    "a forgotten increment",
    fn(
      `let done = false;\nwhile (!done) {\n  try {\n    await work();\n    done = true;\n  } catch (error) {\n    ${GUARD}\n    ${JITTERED}\n  }\n}`,
    ),
    UNBOUNDED,
  ],
  ["a cap in the catch", guarded(`${GUARD}\nif (attempt > 2) throw error;`).replace("attempt < 3", "")],
  [
    "a deadline",
    guarded(`${GUARD}\nif (Date.now() > options.deadline) throw error;`).replace("attempt < 3", ""),
  ],
  [
    "recursion",
    `${SLEEP}export async function f(work, left = 3) {\n  try {\n    return await work();\n  } catch (error) {\n    if (!left) throw error;\n    await sleep(1);\n    return f(work, left - 1);\n  }\n}`,
    PERMANENT,
    JITTER,
  ],
  [
    "a .catch chain",
    `${SLEEP}export const f = (work) => work().catch(() => sleep(1).then(() => f(work)));`,
    PERMANENT,
    JITTER,
    UNBOUNDED,
  ],
  [
    "a timer",
    "export function f(work, n) {\n  work().catch((error) => {\n    if (error.status === 429 && n < 3) setTimeout(() => f(work, n + 1), 9);\n  });\n}",
    JITTER,
  ],
  [
    "a second method",
    `${SLEEP}export class A {\n  async send(url, n) {\n    try {\n      return await fetch(url);\n    } catch (error) {\n      return this.again(error, url, n);\n    }\n  }\n  async again(error, url, n) {\n    if (n > 3) throw error;\n    await sleep(9);\n    return this.send(url, n + 1);\n  }\n}`,
    JITTER,
  ],

  ["a loop round a default client", loop(`${GUARD}\n${JITTERED}`, OPENAI, ASK), STACKED],
  ["a loop round a client with retries off", loop(`${GUARD}\n${JITTERED}`, OPENAI, ONCE)],
  ["a helper given a default client's call", guarded(GUARD, `${OPENAI}f(() => ${ASK});`), STACKED],
  [
    "a policy round a default client",
    `${OURS}\n${OPENAI}policy().run(() => ${ASK});`,
    STACKED,
    "no-ineffective-policy",
  ],
  [
    "protectedFetch in a default client",
    `${OURS}\nimport OpenAI from "openai";\nexport const client = new OpenAI({ fetch: protectedFetch(policy()) });`,
  ],
  [
    "asking again for bad JSON",
    fn(
      `for (let n = 0; n < 3; n++) {\n  const answer = await ${ASK};\n  try {\n    return JSON.parse(answer.text);\n  } catch {}\n}`,
      OPENAI,
    ),
    "no-unprotected-call",
  ],
  [
    "asking again only for a parse error",
    loop("if (!(error instanceof SyntaxError)) throw error;", OPENAI, ASK),
    "no-unprotected-call",
  ],

  [
    'an endless retry whose address only contains "ping"',
    fn(
      "while (true) {\n  const response = await fetch(`${url}/shipping`, options);\n  if (response.status !== 503) return response;\n  await sleep(100 * Math.random());\n}",
    ),
    UNBOUNDED,
  ],
  [
    'a function whose name only contains "ready"',
    guarded("").replace("function f", "function alreadySent"),
    PERMANENT,
  ],
  [
    "a status in text",
    fetching('const response = await fetch(url);\nif (response.status !== "503") return response;'),
  ],
  [
    "a promise that is raced",
    loop(JITTERED, "", "Promise.race([sent, late])").replace(
      "return await",
      "const sent = work();\nreturn await",
    ),
    PERMANENT,
  ],
  ["a call inside a timeout", loop(JITTERED, OPENAI, `withTimeout(${ONCE}, 900)`), PERMANENT],
  ["one of two calls", loop(JITTERED, OPENAI, `(url ? ${ONCE} : ${ONCE})`), PERMANENT],
  ["calls made side by side", loop(JITTERED, OPENAI, `Promise.all(options.map(() => ${ONCE}))`), PERMANENT],
  [
    "a fetch of the project's that cannot be read",
    fetching(
      'const response = await fetchByProxy(url, { method: "POST" });\nif (response.ok) return response;',
    ),
    PERMANENT,
  ],
  [
    "a number that is only called retryAfter",
    waiting("const retryAfter = 60;\nawait sleep(retryAfter * 1000);"),
    JITTER,
  ],
  [
    "a timer in a promise, which passes on what it starts",
    "export async function f(work, left) {\n  try {\n    return await work();\n  } catch (error) {\n    if (!left || error.status < 500) throw error;\n    return new Promise((resolve, reject) => {\n      setTimeout(() => f(work, left - 1).then(resolve).catch(reject), 900);\n    });\n  }\n}",
    JITTER,
  ],
  [
    "a Result, with no exception",
    fn(
      "for (let n = 0; n < 3; n++) {\n  const result = await work();\n  if (!result.isErr()) return result;\n  await sleep(2 ** n);\n}",
    ),
    JITTER,
  ],
  [
    "a result with a success flag",
    fn(
      "for (let retry = 0; retry < 3; retry++) {\n  const result = await work();\n  if (result.success) return result;\n  await sleep(500);\n}",
    ),
    JITTER,
  ],
  [
    "a callback of React's that schedules itself",
    'import { useCallback } from "react";\nconst save = useCallback(async (left) => {\n  try {\n    await store.write();\n  } catch {\n    if (left) setTimeout(() => save(left - 1), 500);\n  }\n}, []);',
    JITTER,
  ],
  [
    "a socket that opens itself again",
    "export class Feed {\n  open() {\n    new WebSocket(url).onclose = () => this.later();\n  }\n  later() {\n    setTimeout(() => this.open(), 500);\n  }\n}",
    JITTER,
  ],
  [
    "a peer that opens itself again in a failed state",
    'export function open() {\n  dial().on("change", (state) => {\n    if (state === "failed") setTimeout(open, 500);\n  });\n}',
    JITTER,
  ],
  [
    "paging that takes a failed page again",
    fn(
      "let failures = 0;\nwhile (url) {\n  try {\n    url = (await options.read(url)).next;\n  } catch (error) {\n    if (failures++ > 3) throw error;\n    await sleep(500);\n  }\n}",
    ),
    JITTER,
  ],
  [
    "items, where a failure steps back",
    fn(
      `for (let i = 0; i < 9; i++) {\n  try {\n    await openai.embeddings.create(options[i]);\n  } catch (error) {\n    ${GUARD}\n    await sleep(500);\n    i--;\n  }\n}`,
      OPENAI,
    ),
    JITTER,
  ],
  [
    "a catch that makes a new connection",
    fn(
      "let link = options;\nfor (let n = 0; n < 3; n++) {\n  try {\n    return await link.write(url);\n  } catch {\n    await sleep(500);\n    link = await connect();\n  }\n}",
    ),
    JITTER,
  ],
  [
    "attempts that check the answer, with an open catch",
    fn(
      `for (let attempt = 0; attempt < 3; attempt++) {\n  try {\n    if (await isGood(await ${ONCE})) return;\n  } catch {}\n  ${JITTERED}\n}`,
      OPENAI,
    ),
    PERMANENT,
  ],

  [
    "a class of the project's own, round an SDK",
    loop(
      `if (error instanceof Refused) throw error;\n${JITTERED}`,
      `${OPENAI}class Refused extends Error {}`,
      ONCE,
    ),
    PERMANENT,
  ],
  ["a test for an abort that cannot be read", guarded("if (isAbortError(error)) throw error;"), PERMANENT],
  ["a parameter that is called callback", guarded("").replaceAll("work", "callback"), PERMANENT],
  [
    "a stream that is read in the loop",
    loop(JITTERED).replace("return await work();", "for await (const part of work()) show(part);\nreturn;"),
    PERMANENT,
  ],
  [
    "a timeout that is raced, which is no wait",
    waiting("").replace(
      "return await work();",
      "const late = new Promise((resolve) => setTimeout(resolve, 900));\nreturn await Promise.race([work(), late]);",
    ),
    BACKOFF,
  ],
  [
    "the server's figure, or else a backoff",
    waiting(
      'const hint = error.headers.get("retry-after");\nawait sleep(hint ? hint * 1000 : 2 ** attempt);',
    ),
    JITTER,
  ],
  [
    "a retry helper inside a health check",
    `${SLEEP}export function checkHealth() {\n  return async function retry(work) {\n    for (let n = 0; n < 3; n++) {\n      try {\n        return await work();\n      } catch (error) {\n        ${GUARD}\n        await sleep(500);\n      }\n    }\n  };\n}`,
    JITTER,
  ],
  [
    "retries for an empty result",
    fn(
      "for (let retry = 0; retry < 3; retry++) {\n  const rows = await options.scrape();\n  if (rows.length) return rows;\n  await sleep(500);\n}",
    ),
    JITTER,
  ],

  [
    "a hook of the class that gives nothing",
    guarded(
      'if (error.status !== 429 && advice(error)?.type !== "retry") throw error;',
      "const advice = () => undefined;",
    ),
  ],
  [
    "a response's figure, or else a backoff",
    fn(
      'for (let n = 0; n < 3; n++) {\n  const response = await fetch(url);\n  if (response.status !== 429) return response;\n  await sleep(response.headers.get("retry-after") * 1000 || 2 ** n);\n}',
    ),
    JITTER,
  ],
  [
    "a loop that goes on until it has a result",
    fn(
      "let file, retries = 3;\nwhile (!file && retries) {\n  try {\n    file = await options.save();\n  } catch {\n    retries--;\n    await sleep(500);\n  }\n}",
    ),
    JITTER,
  ],
  [
    "a guard at the top of the next go round",
    fn(
      `let last;\nfor (let n = 0; n < 3; n++) {\n  if (last && last.status < 500) throw last;\n  try {\n    return await work();\n  } catch (error) {\n    last = error;\n  }\n  ${JITTERED}\n}`,
    ),
  ],
  ["p-retry's defaults", library("p-retry", "retry(work)"), PERMANENT, JITTER],
  [
    "p-retry, set well",
    library("p-retry", "retry(work, { randomize: true, shouldRetry: ({ error }) => error.status >= 500 })"),
  ],
  [
    "p-retry with a hook that only logs",
    library("p-retry", "retry(work, { randomize: true, onFailedAttempt: (error) => console.log(error) })"),
    PERMANENT,
  ],
  [
    "p-retry with AbortError",
    library(
      "p-retry",
      "retry(async () => {\n  const response = await fetch(url);\n  if (response.status < 500 && !response.ok) throw new AbortError(url);\n  if (!response.ok) throw new Error(url);\n}, { randomize: true })",
    ),
  ],
  ["p-retry with unseen options", library("p-retry", "retry(work, options)")],
  ["async-retry's defaults", library("async-retry", "retry(work)"), PERMANENT],
  [
    "async-retry with bail",
    library(
      "async-retry",
      "retry(async (bail) => {\n  try {\n    return await work();\n  } catch (error) {\n    if (error.status < 500) return bail(error);\n    throw error;\n  }\n})",
    ),
  ],
  [
    "async-retry for ever",
    library("async-retry", "retry(work, { forever: true, randomize: false })"),
    PERMANENT,
    JITTER,
    UNBOUNDED,
  ],
  [
    "exponential-backoff's defaults",
    library("exponential-backoff", "backOff(work)", "{ backOff }"),
    PERMANENT,
    JITTER,
  ],
  [
    "cockatiel's defaults",
    library("cockatiel", "retry(handleAll, {}).execute(work)", COCKATIEL),
    PERMANENT,
    BACKOFF,
    UNBOUNDED,
  ],
  [
    "cockatiel, constant",
    library(
      "cockatiel",
      "retry(handleWhen((error) => error.status > 499), { maxAttempts: 2, backoff: new ConstantBackoff(9) }).execute(work)",
      COCKATIEL,
    ),
    JITTER,
  ],
  [
    "cockatiel, exponential",
    library(
      "cockatiel",
      "retry(handleWhen((error) => error.status > 499), { maxAttempts: 2, backoff: new ExponentialBackoff() }).execute(work)",
      COCKATIEL,
    ),
  ],
  ["axios-retry's defaults", library("axios-retry", "retry(url)"), BACKOFF],
  [
    "axios-retry on anything",
    library("axios-retry", "retry(url, { retryCondition: () => true, retryDelay: (n) => n * 9 })"),
    PERMANENT,
    JITTER,
  ],
  [
    "LangChain's withRetry",
    library("@langchain/openai", "new ChatOpenAI().withRetry().invoke(url)", "{ ChatOpenAI }"),
    PERMANENT,
    STACKED,
  ],
  ["our own jitter: none", `${OURS}\npolicy({ backoff: { jitter: "none" } });`, JITTER],
];

export const NOT_RETRIES = {
  polling: fn(
    'for (let attempt = 0; attempt < 9; attempt++) {\n  try {\n    const job = await (await fetch(url)).json();\n    if (job.status === "done") return job;\n  } catch {}\n  await sleep(500);\n}',
  ),
  "acting on a page until a deadline": fn(
    "const deadline = Date.now() + 900;\nwhile (Date.now() < deadline) {\n  try {\n    return await work();\n  } catch (error) {\n    const retryable = /detached/.test(error.message);\n    if (!retryable) throw error;\n  }\n  await sleep(50);\n}",
  ),
  "a wait for an element, which is no delay": fn(
    'for (let n = 0; n < 3; n++) {\n  try {\n    await options.waitFor({ state: "visible" });\n    return await options.click();\n  } catch {}\n}',
  ),
  "polling on a 202": fn(
    "while (true) {\n  const response = await fetch(url);\n  if (response.status !== 202) return response;\n  await sleep(500);\n}",
  ),
  "polling a passed-in check": fn(
    "while (true) {\n  try {\n    if (await work()) return;\n  } catch {}\n  await sleep(500);\n}",
  ),
  "waiting for a server": fn(
    "for (let n = 0; n < 9; n++) {\n  try {\n    if ((await fetch(`${url}/health`)).ok) return;\n  } catch {}\n  await sleep(500);\n}",
  ),
  "waiting for a file until a deadline": fn(
    "while (Date.now() < options.deadline) {\n  try {\n    return await readFile(url);\n  } catch {}\n  await sleep(50);\n}",
  ),
  paging: fn(
    "while (url) {\n  const page = await fetch(url).then((response) => response.json()).catch(() => []);\n  if (!page.next) break;\n  url = page.next;\n}",
  ),
  "for-each by index": fn(
    "for (let i = 0; i < 9; i++) {\n  try {\n    await work(options[i]);\n  } catch {\n    await sleep(500);\n  }\n}",
  ),
  "trying mirrors": fn(
    "for (let i = 0; i < 3; i++) {\n  const mirror = options[i];\n  try {\n    return await fetch(mirror);\n  } catch {\n    await sleep(500);\n  }\n}",
  ),
  "finding a free port": fn(
    "let port = 80;\nwhile (true) {\n  try {\n    return await listen(port);\n  } catch {\n    port++;\n  }\n}",
  ),
  "a worker": fn("while (true) {\n  try {\n    await work();\n  } catch {\n    await sleep(500);\n  }\n}"),
  "agent turns": fn(
    `for (let turn = 0; turn < 9; turn++) {\n  try {\n    const reply = await ${ASK};\n    if (!reply.tool) return reply;\n    messages.push(await work(reply));\n  } catch {\n    await sleep(500);\n  }\n}`,
    OPENAI,
  ),
  "polling a success flag": fn(
    "for (let n = 0; n < 9; n++) {\n  if ((await work()).success) return;\n  await sleep(500);\n}",
  ),
  "a list of the tasks that failed":
    "export async function take(task, failed) {\n  try {\n    await task.run();\n  } catch {\n    task.attempts++;\n    failed.push(task);\n  }\n}",
  "waiting for a port to open":
    'export function waitForPort() {\n  const knock = () => dial().on("error", () => setTimeout(knock, 500));\n  knock();\n}',
  "polling a status, with a counter called retry": fn(
    'for (let retry = 0; retry < 9; retry++) {\n  const job = await options.get();\n  if (job.state === "done") return job;\n  await sleep(500);\n}',
  ),
  "one provider after another, by a switch": fn(
    `for (const provider of options) {\n  try {\n    switch (provider) {\n      case "a":\n        return await ${ASK};\n    }\n  } catch {}\n}`,
    OPENAI,
  ),
  "a name that only ends in tries":
    "export async function load(country) {\n  try {\n    await fetch(country);\n  } catch {\n    if (countries.length) pendingCountries.push(country);\n  }\n}",
  "a message that is kept for a retry button":
    "export async function send(message) {\n  try {\n    await fetch(message);\n  } catch {\n    if (canRetry) shown.push({ ...message, failed: true });\n  }\n}",
  "a process that is started again an hour after it ends":
    'export function backUp() {\n  spawn("rsync").on("close", () => setTimeout(backUp, 3600000));\n}',
  "paging that skips a failed page": fn(
    "let errors = 0;\nfor (let page = 0; page < 9; page++) {\n  try {\n    await fetch(`${url}?page=${page}`);\n  } catch {\n    if (++errors > 3) break;\n    await sleep(500);\n  }\n}",
  ),
  "a worker that counts its failures": fn(
    "while (options.isOn) {\n  try {\n    await work();\n  } catch {\n    options.failed++;\n    await sleep(500);\n  }\n}",
  ),
  "laying out until an element is there":
    "export function fit() {\n  try {\n    view.fit();\n  } catch {\n    setTimeout(fit, 50);\n  }\n}",
  "polling a success flag for some attempts": fn(
    "for (let attempt = 0; attempt < 9; attempt++) {\n  if ((await work()).success) return;\n  await sleep(500);\n}",
  ),
  "OAuth's device flow": fn(
    'while (true) {\n  await sleep(500);\n  const response = await fetch(url, options);\n  if (response.ok) return response;\n  if ((await response.json()).error !== "authorization_pending") throw new Error();\n}',
  ),
  "asking a person again": fn(
    "while (true) {\n  try {\n    return parse(await options.question(url));\n  } catch {}\n}",
  ),
  "turns that each have a new input": fn(
    "while (true) {\n  const input = await screenshot();\n  const reply = await openai.responses.create({ input }, { maxRetries: 3 });\n  if (reply.isDone) return reply;\n}",
    OPENAI,
  ),
  "an agent that is resumed after each approval": fn(
    "let result = await run(agent, url);\nwhile (result.interruptions.length) result = await run(agent, result.state);",
    'import { Agent, run, tool } from "@openai/agents";\nconst agent = new Agent({ modelSettings: { retry: { policy } }, tools: [tool({ execute: () => pay() })] });',
  ),
  "turns that add to a copy of the messages": fn(
    `for (let turn = 0; turn < 9; turn++) {\n  try {\n    const reply = await openai.responses.create({ input: options });\n    if (!reply.tool) return reply;\n    options = options.concat(reply);\n  } catch {}\n}`,
    OPENAI,
  ),
  "a timer that a message starts":
    'export function open() {\n  dial().on("message", () => setTimeout(open, 500));\n}',
  "a timer that always comes again":
    "export async function tick() {\n  try {\n    await fetch(url);\n  } catch {}\n  setTimeout(tick, 500);\n}",
  "walking up a tree":
    "export async function find(folder) {\n  try {\n    return await read(folder);\n  } catch {\n    return find(parentOf(folder));\n  }\n}",
};
