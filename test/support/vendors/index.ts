// Stand-in vendors on loopback. Unlike the fake provider, they read a request and refuse what the real API refuses.
import { randomBytes } from "node:crypto";
import { wantsStream } from "../dialects.js";
import { startProvider } from "../fake-provider.js";
import { callsIn, says } from "./brains.js";
import { chat } from "./chat.js";
import { gemini } from "./gemini.js";
import { messages } from "./messages.js";
import { responses } from "./responses.js";
import { need } from "./rules.js";

const APIS = { openai: [chat, responses], anthropic: [messages], google: [gemini] };
let started = 0;

/** The input and output tokens of every answer. */
export const USAGE = [11, 7];
export const THOUGHT = "A private line of thought.";

/** Makes ids and signatures, and remembers them, since an instance trusts only its own. */
function newMint() {
  const issued = new Map();
  const keep = (token, value = true) => (issued.set(token, value), token);
  return {
    issued,
    id: (prefix) => prefix + randomBytes(12).toString("hex"),
    signature: (signed) => keep(randomBytes(48).toString("base64"), signed),
    /** Every other one is also too long for OpenAI, and differs from the next such only at its end. */
    oddId: (name, count) => keep(`functions.${name}${count % 2 ? ".long".repeat(13) : ""}:${count}`),
  };
}

/**
 * `kind` is `openai`, `anthropic` or `google`. With `reasons`, answers hold signed or encrypted reasoning. With
 * `oddIds`, tool calls have ids that other vendors refuse. `brain` and `down` can be changed at any time, and
 * `down` may be a function of the request.
 */
export async function startVendor(kind, { reasons = false, oddIds = false, ...settings } = {}) {
  const mint = newMint();

  function answer(api, request) {
    need(api.path.test(request.path), `Unknown URL: ${request.path}`, { status: 404 });
    const isDown = typeof vendor.down === "function" ? vendor.down(request) : vendor.down;
    need(!isDown, "Overloaded", { status: api.downStatus });
    need(api.keyOf(request) === vendor.key, "Incorrect API key provided.", { status: 401 });
    const { turns, ...rest } = api.read(request, mint);
    const system = turns.flatMap(({ role, text }) => (role === "system" ? text : [])).join("\n");
    const isStream = wantsStream(request);
    const asked = { ...rest, system, turns: turns.filter(({ role }) => role !== "system"), isStream };
    vendor.answered.push(asked);

    const { text = "", calls = [], isCut } = vendor.brain(asked);
    const earlier = callsIn(asked).length;
    const said = {
      thought: reasons && THOUGHT,
      text,
      calls: calls.map((call, index) => ({
        ...call,
        ...(oddIds && { oddId: mint.oddId(call.name, earlier + index) }),
      })),
      isCut,
      usage: USAGE,
    };
    const { body, events } = api.write(said, asked, mint, request);
    return isStream ? { says: "", chunks: () => events } : { body };
  }

  const provider = await startProvider((request) => {
    const api = APIS[kind].find(({ path }) => path.test(request.path)) ?? APIS[kind][0];
    try {
      return answer(api, request);
    } catch (error) {
      // A body that is too malformed to be read is a 400 as well.
      const { status = 400, message, code = null } = error;
      if (status < 500) vendor.refusals.push(message);
      return { status, body: api.error({ status, message, code }) };
    }
  });
  const vendor = {
    ...provider,
    key: `fake-${kind}-key-${++started}`,
    brain: says("Hello."),
    down: false,
    /** The requests that it answered, as the brain saw them. */
    answered: [],
    /** The messages of its 4xx replies. */
    refusals: [],
    /** Empties the records and disowns what was issued, as if this were a new instance. */
    forget() {
      for (const list of [vendor.requests, vendor.answered, vendor.refusals]) list.length = 0;
      mint.issued.clear();
    },
    ...settings,
  };
  return vendor;
}

/** Gives a function that starts vendors, which are closed after each test. A failure shows what they refused. */
export function useVendors() {
  const open = [];
  afterEach(function () {
    const refusals = open.flatMap((vendor) => vendor.refusals);
    const { err } = this.currentTest;
    if (err && refusals.length) err.stack += `\nRefused: ${[...new Set(refusals)].join("\nRefused: ")}`;
    return Promise.all(open.splice(0).map((vendor) => vendor.close()));
  });
  return async (kind, options?) => {
    const vendor = await startVendor(kind, options);
    open.push(vendor);
    return vendor;
  };
}
