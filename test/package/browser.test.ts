import { build } from "esbuild";
import assert from "node:assert/strict";
import { CHROMIUM, openBrowser } from "../support/browser.js";
import { answer, failure } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { useProviders } from "../support/policies.js";

describe("the main entry in a browser", () => {
  const provide = useProviders();

  it("bundles with no node: module, and runs a retry and the cache in Chromium", async function () {
    if (!CHROMIUM && process.env.CI !== "true") this.skip();
    this.timeout(90_000);
    const contents = `import { policy, memoryCache } from "llm-recourse";
      const llm = policy({ backoff: { baseMs: 5 } });
      const cache = { store: memoryCache(), key: "k" };
      const ask = ({ signal }) => fetch("/ask", { method: "POST", signal }).then((response) => (response.ok ? response.json() : response));
      window.outcomes = (async () => [await llm.track(ask, { cache }), await llm.track(ask, { cache })])();`;
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: scratchApp() },
      bundle: true,
      platform: "browser",
      write: false,
    });
    const replies = [failure(503), answer(), failure(401)];
    const provider = await provide(({ path }) =>
      path === "/ask"
        ? replies.shift()
        : { body: "<title>blank</title>", headers: { "content-type": "text/html" } },
    );

    const { browser, page } = await openBrowser();
    try {
      await page.goto(provider.url);
      await page.addScriptTag({ content: outputFiles[0].text });
      const outcomes = await page.evaluate("window.outcomes");
      assert.deepEqual(
        outcomes.map(({ status, value, attempts }) => [status, value.text, attempts.length]),
        [
          ["success", "hello", 2],
          ["cached", "hello", 1],
        ],
      );
    } finally {
      await browser.close();
    }
  });
});
