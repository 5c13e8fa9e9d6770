import { chromium } from "playwright-core";
import { onPath } from "../../scripts/tools.js";

export const CHROMIUM = process.env.CHROMIUM_PATH || onPath("chromium", "chromium-browser", "google-chrome");

/** A page in a headless Chromium that can reach nothing but loopback. */
export async function openBrowser(viewport = { width: 1360, height: 860 }) {
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map(
    (part) => `--disable-${part}`,
  );
  const args = [...quiet, "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  const page = await browser.newPage({ viewport });
  await page.context().route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  page.setDefaultTimeout(45_000);
  return { browser, page };
}
