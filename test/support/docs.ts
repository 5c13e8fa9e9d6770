import fs from "node:fs";
import path from "node:path";
import { ROOT } from "./files.js";

/** The code block under each heading of a page. */
export function examplesIn(page) {
  const sections = fs.readFileSync(path.join(ROOT, "docs", page), "utf8").split(/^## /m);
  return Object.fromEntries(
    sections
      .filter((text) => text.includes("```"))
      .map((text) => [text.split(/\r?\n/)[0], /```\w+\r?\n([^]*?)```/.exec(text)[1]]),
  );
}
