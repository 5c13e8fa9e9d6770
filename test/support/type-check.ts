import path from "node:path";
import ts from "typescript";

/** The compiler's complaints about these files under `strict`, as "file:line message". */
export function typeErrors(folder, files, options = {}) {
  const program = ts.createProgram(
    files.map((file) => path.join(folder, file)),
    {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.NodeNext,
      jsx: ts.JsxEmit.Preserve,
      types: ["node"],
      typeRoots: [path.resolve(import.meta.dirname, "../../node_modules/@types")],
      ...options,
    },
  );
  return ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const place = file
      ? `${path.relative(folder, file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`
      : "";
    return `${place} ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  });
}
