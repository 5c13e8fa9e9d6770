import path from "node:path";
import ts from "typescript";

/** The declarations that most checks load, and spend most of their time on. Keeping others would only fill the heap. */
const COMMON =
  /\/node_modules\/(typescript|@types|undici-types|openai|@anthropic-ai|ai|@ai-sdk|zod)\/.*\.d\.[cm]?ts$/;
const parsed = new Map();

/** A host that parses each of the common declarations once for these options. */
function sharingHost(options) {
  const host = ts.createCompilerHost(options);
  // As `tsc` does. An SDK's declarations are mostly comments.
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  const { getSourceFile } = host;
  host.getSourceFile = (name, ...rest) => {
    if (!COMMON.test(name)) return getSourceFile(name, ...rest);
    const key = JSON.stringify([name, options]);
    if (!parsed.has(key)) parsed.set(key, getSourceFile(name, ...rest));
    return parsed.get(key);
  };
  return host;
}

/** The compiler's complaints about these files under `strict`, as "file:line message". */
export function typeErrors(folder, files, overrides = {}) {
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    jsx: ts.JsxEmit.Preserve,
    types: ["node"],
    typeRoots: [path.resolve(import.meta.dirname, "../../node_modules/@types")],
    ...overrides,
  };
  const roots = files.map((file) => path.join(folder, file));
  const program = ts.createProgram(roots, options, sharingHost(options));
  return ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const place = file
      ? `${path.relative(folder, file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`
      : "";
    return `${place} ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  });
}
