// What the edit relies on when it leaves an SDK's retries on. sdks.test.ts counts the requests for a lasting 503.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { answer, failure, noAnswer, startProvider } from "../../support/fake-provider.js";
import { scratchApp } from "../../support/files.js";
import { fix } from "../../support/lint.js";
import { onQuickClock } from "../../support/quick-clock.js";
import { APPS, sourceOf } from "./apps.js";

const KEY = 'apiKey: "fake"';

/** Makes the edit, which has to be automatic, and calls the result once. */
async function askEdited(sdk, url, settings = KEY) {
  const source = sourceOf(APPS[`${sdk}, the client`]).replace("BASE", url).replace(KEY, settings);
  const code = fix(source, /^Protect every call of this client with protectedFetch$/);
  assert.doesNotMatch(code, /maxRetries/);
  const folder = scratchApp({ "app.ts": onQuickClock(code) });
  const { ask } = await import(pathToFileURL(path.join(folder, "app.ts")).href);
  return ask(new AbortController().signal);
}

describe("a client that keeps its own retries under protectedFetch", () => {
  let server;
  afterEach(() => server.close());

  for (const sdk of ["openai", "anthropic", "groq"]) {
    it(`${sdk} sends three requests for a lasting connection error`, async () => {
      let requests = 0;
      server = net.createServer((socket) =>
        socket.once("data", () => {
          requests++;
          socket.destroy();
        }),
      );
      await once(server.listen(0, "127.0.0.1"), "listening");
      await assert.rejects(askEdited(sdk, `http://127.0.0.1:${server.address().port}`), { isOwn: true });
      assert.equal(requests, 3);
    });

    it(`${sdk} tries again after its own timeout`, async () => {
      server = await startProvider([noAnswer, answer()]);
      await askEdited(sdk, server.url, `${KEY}, timeout: 1000`);
      assert.equal(server.requests.length, 2);
    });
  }

  it("anthropic renews its token after a 401", async () => {
    server = await startProvider([failure(401), answer()]);
    const credentials =
      'async (asked) => ({ token: asked?.forceRefresh ? "fake-new" : "fake-old", expiresAt: null })';
    await askEdited("anthropic", server.url, `credentials: ${credentials}`);
    assert.deepEqual(
      server.requests.map(({ headers }) => headers.authorization),
      ["Bearer fake-old", "Bearer fake-new"],
    );
  });
});
