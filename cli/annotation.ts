import { checkoutFolder, relativePath } from "./paths.js";
import { printable } from "./terminal.js";

// GitHub Actions' workflow commands: `::error file=a.ts,line=1::message`.

export function escapeData(text: string): string {
  return printable(text.replace(/[%\r\n]/g, encodeURIComponent));
}

function escapeProperty(text: string): string {
  return escapeData(text).replace(/[:,]/g, encodeURIComponent);
}

/** The text starts with the file and goes on with `rest`: GitHub keeps ten annotations, and logs the others' text alone. */
export function annotation(
  name: string,
  file: string,
  properties: Record<string, string | number>,
  rest: string,
): string {
  const shown = relativePath(checkoutFolder(), file);
  const pairs = Object.entries({ file: shown, ...properties });
  return `::${name} ${pairs.map(([key, value]) => `${key}=${escapeProperty(String(value))}`).join(",")}::${escapeData(shown + rest)}`;
}
