import type { Loose } from "./shape.js";

const FILE_FIELD = /image|data|url|bytes|base64/i;
const ENCODED = /^(data:[^,]{0,200},)?[\w+/-]{200}/;

/** It reads from its holder, since a Buffer has already become a list. */
function withoutFiles(this: Loose, name: string, value: unknown): unknown {
  const isEncoded = typeof value === "string" && FILE_FIELD.test(name) && ENCODED.test(value);
  return isEncoded || ArrayBuffer.isView(this[name]) ? undefined : value;
}

/** A request or a message as JSON, less its files. A picture is long, but costs few tokens. */
export function textOf(request: unknown): string {
  return JSON.stringify(request, withoutFiles) ?? "";
}
