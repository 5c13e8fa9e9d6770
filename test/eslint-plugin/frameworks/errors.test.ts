// What the runtime makes of the errors that reach a run from each framework that an edit wraps.
import assert from "node:assert/strict";
import { classify } from "../../../runtime/index.js";
import { failure, startProvider } from "../../support/fake-provider.js";
import { scratchApp } from "../../support/files.js";
import { hostProgram } from "../../support/program-host.js";
import * as heads from "./heads.js";

const { MESSAGES, REQUEST, ENDPOINT, GEMINI } = heads;

const CALLS = {
  "Genkit, with Google's plugin": [heads.GENKIT_GOOGLE, `ai.generate({ ${GEMINI}, prompt: "hi" })`],
  "Genkit, with compat-oai": [
    heads.genkitOpenai("maxRetries: 0"),
    'ai.generate({ model: "local/m", prompt: "hi" })',
  ],
  LlamaIndex: [heads.llamaIndex("maxRetries: 0"), `model.chat({ ${MESSAGES} })`],
  OpenRouter: [
    heads.openRouter('retryConfig: { strategy: "none" }'),
    `client.chat.send({ chatRequest: ${REQUEST} })`,
  ],
  ky: [heads.KY, `ky.post(${ENDPOINT}, { json: ${REQUEST} }).json()`],
  got: [heads.GOT, `got.post(${ENDPOINT}, { json: ${REQUEST} }).json()`],
  ofetch: [heads.OFETCH, `ofetch(${ENDPOINT}, { method: "POST", body: ${REQUEST} })`],
};

const refused = (kind, httpStatus) => ({ kind, retryable: false, httpStatus });
const CASES = [
  [failure(400), refused("bad_request", 400)],
  [failure(401, { message: "No." }), refused("auth", 401)],
  [failure(402), refused("quota", 402)],
  [failure(403), refused("auth", 403)],
  [failure(404), refused("not_found", 404)],
  [failure(429, { message: "You exceeded your current quota." }), refused("quota", 429)],
  [
    failure(429, { headers: { "retry-after": "7" } }),
    { kind: "rate_limit", retryable: true, httpStatus: 429, retryAfterMs: 7000 },
  ],
  [failure(500), { kind: "server", retryable: true, httpStatus: 500 }],
  [failure(503), { kind: "overloaded", retryable: true, httpStatus: 503 }],
  [failure(504), { kind: "timeout", retryable: true, httpStatus: 504 }],
];

describe("the frameworks' errors", function () {
  this.timeout(120_000);
  const cwd = scratchApp();

  for (const [index, [title, [head, call]]] of Object.entries(CALLS).entries()) {
    it(title, async () => {
      const provider = await startProvider(CASES.map(([reply]) => reply));
      const code = `import { classify } from "llm-recourse";\n${head}\nexport const ask = () => ${call}.catch(classify);`;
      const seen = [];
      let ask;
      try {
        ({ ask } = await hostProgram(cwd, `errors-${index}`, code.replaceAll("BASE", provider.url)));
        while (seen.length < CASES.length) seen.push(await ask());
      } finally {
        await provider.close();
      }
      assert.deepEqual(
        seen,
        CASES.map(([, expected]) => expected),
      );
      assert.deepEqual(await ask(), { kind: "network", retryable: true });
    });
  }

  it("Electron's, which Obsidian passes on", () => {
    const kinds = {
      network:
        "CONNECTION_REFUSED CONNECTION_RESET INTERNET_DISCONNECTED NAME_NOT_RESOLVED NETWORK_CHANGED ADDRESS_UNREACHABLE EMPTY_RESPONSE HTTP2_PROTOCOL_ERROR QUIC_PROTOCOL_ERROR INCOMPLETE_CHUNKED_ENCODING",
      timeout: "TIMED_OUT CONNECTION_TIMED_OUT",
      aborted: "ABORTED",
      // Another attempt would meet the same.
      unknown: "CERT_AUTHORITY_INVALID INVALID_ARGUMENT UNSAFE_PORT BLOCKED_BY_CLIENT",
    };
    for (const [kind, names] of Object.entries(kinds))
      for (const name of names.split(" "))
        assert.equal(classify(new Error(`net::ERR_${name}`)).kind, kind, name);
  });
});
