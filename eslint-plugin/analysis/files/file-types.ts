export const SOURCE_ENDINGS: readonly string[] = [
  "js",
  "jsx",
  "mjs",
  "cjs",
  "ts",
  "tsx",
  "mts",
  "cts",
  "vue",
  "svelte",
  "astro",
];

/** What ends a line in JavaScript, and so in a finding's position. */
export const LINE_END: RegExp = /\r\n|[\r\n\u2028\u2029]/g;

/** The start tag of a script in TypeScript. */
const TYPESCRIPT_TAG = /<script\s[^]*?\blang\s*=\s*["']?(tsx?|typescript)\b/;

export function isComponent(file: string): boolean {
  return /\.(vue|svelte|astro)$/.test(file);
}

export function isSourceFile(file: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(file) || isComponent(file);
}

/** `text` is the file's, or the start tag of one script in a component. */
export function isInTypeScript(file: string, text: string): boolean {
  return /\.([cm]?tsx?|astro)$/.test(file) || (isComponent(file) && TYPESCRIPT_TAG.test(text));
}
