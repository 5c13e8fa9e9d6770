import { createHash } from "node:crypto";
import { SCRIPT_HASH_LENGTH } from "./records.js";

/** What a site's `script` may be for this text. CommonJS keeps a BOM, and another checkout may have LF for CRLF. */
export function scriptHashesOf(text: string): string[] {
  return [text, `\uFEFF${text}`, text.replaceAll("\r\n", "\n")].map((form) =>
    createHash("sha256").update(form).digest("hex").slice(0, SCRIPT_HASH_LENGTH),
  );
}
