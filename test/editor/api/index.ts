import { Mocha } from "mocha";
import fs from "node:fs";

export async function run() {
  const mocha = new Mocha({ timeout: 60_000, grep: process.env.TEST_GREP });
  // The suites are in this bundle, so Mocha's globals are set up by hand before they load.
  mocha.suite.emit("pre-require", globalThis, "", mocha);
  await import("./lint.test.js");
  await import("./capture.test.js");
  const results = [];
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on("pass", (test) => results.push({ title: test.fullTitle() }))
      .on("fail", (test, error) =>
        results.push({ title: test.fullTitle(), error: `${error.stack}\n${error.cause ?? ""}` }),
      );
  });
  fs.writeFileSync(process.env.RESULT_FILE, JSON.stringify(results));
}
