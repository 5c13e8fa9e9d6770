// The extension's parts that need no editor, put together as the extension does.
import { adviceEdits, outline, sourceFiles } from "../../eslint-plugin/standalone/index.js";
import { adviceInCode } from "../../extension/calls/advised.js";
import { CallIndex } from "../../extension/calls/call-index.js";
import { OriginMemory } from "../../extension/calls/origin-memory.js";
import { SourceFiles } from "../../extension/calls/source-files.js";
import { LogModel, ReportBuilder } from "../../report/index.js";

/** `open` has the text of each open file by its path, and `stored` is what an earlier session has left. */
export function callIndex(roots, { open = new Map(), stored = undefined } = {}) {
  const sources = new SourceFiles(
    async (file, text) => outline({ file, text, cwd: roots[0] }),
    (file) => open.get(file),
  );
  return new CallIndex(sources, new OriginMemory(stored), {
    roots: () => roots,
    filesNaming: async () => roots.flatMap((folder) => sourceFiles({ folder })),
  });
}

export const editsIn =
  (cwd) =>
  async ({ file, text }, advice) =>
    adviceEdits({ file, text, cwd, advice, unsaved: {} });

/** The advice on some runs, and where the editor has it. */
export async function advisedIn(folder, runs, index = callIndex([folder])) {
  const builder = new ReportBuilder();
  for (const run of runs) builder.add(run);
  await index.update(runs);
  const advice = builder.advice();
  const advised = await adviceInCode(advice, runs, index, editsIn(folder));
  return { advice, advised };
}

export function modelOf(records, model = new LogModel()) {
  for (const record of records) model.line(JSON.stringify(record));
  return model;
}

export const sourceOf = (model, index, advice = []) => ({
  model,
  index,
  advice,
  advised: [],
  breakers: [...model.breakers.values()],
  roots: index.workspace.roots(),
});

export const viewOf = (changes = {}) => ({
  ...{ tab: "runs", filter: {}, first: 0, count: 50, isPaused: false, timeZone: "UTC" },
  ...changes,
});
