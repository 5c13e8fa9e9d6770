// What a drill asks about the source of the calls that it has seen run.
import { callOf, descendants, type Node } from "../analysis/ast.js";
import type { Analysis } from "../analysis/index.js";
import { routeOf } from "../analysis/protecting-calls.js";
import { isInHandler, isRecovery } from "../analysis/protection/recovery.js";
import { isTestFile } from "../fixes/bystanders.js";
import { nameOfCall } from "../fixes/run-names/code-name.js";
import { analyseText } from "./linter.js";
import type { KnownCall, LintRequest, Position, Sequel } from "./requests.js";

/** A longer file is a bundle, which would take many seconds and has no line that a user could act on. */
const MAX_CHARACTERS = 300_000;

function analysisOf(request: LintRequest): Analysis | undefined {
  return request.text.length > MAX_CHARACTERS ? undefined : analyseText(request);
}

const positionOf = ({ line, column }: { line: number; column: number }): Position => ({
  line: line - 1,
  character: column,
});

/** A file's calls to a model, protected or not. */
export function knownCalls(request: LintRequest): KnownCall[] {
  const analysis = analysisOf(request);
  if (!analysis) return [];
  const { project, llmCalls } = analysis;
  const sent = project.file.calls.flatMap(
    (made) => (routeOf(made) === "protectedFetch" && callOf(made)) || [],
  );
  return [...llmCalls.map(({ node }) => node), ...sent].map((call) => {
    const { name, entry } = nameOfCall(call);
    const [start, end] = [call.loc.start, call.callee.loc.end].map(positionOf);
    return { start: start!, end: end!, name: name ?? entry, isTest: isTestFile(project) };
  });
}

/** The innermost node that begins there or, since a source map may be a little off, next after it. */
function nodeAt({ sourceCode }: Analysis, { line, character }: Position): Node | undefined {
  const isNotBefore = ({ loc: { start } }: Node): boolean =>
    start.line === line + 1 ? start.column >= character : start.line > line + 1;
  const later = descendants(sourceCode.ast).filter(isNotBefore);
  return later.findLast(({ range }) => range[0] === later[0]!.range[0]);
}

/** Whether code comes to `to` only after a failure: that of the call at `from`, if it is given. */
export function recovers(request: LintRequest, { from, to, isReworded }: Sequel): boolean {
  const analysis = analysisOf(request);
  const [first, second] = [from, to].map((position) => analysis && position && nodeAt(analysis, position));
  if (!second) return false;
  return from
    ? first !== undefined && isRecovery(analysis!.retries, first, second, isReworded)
    : isInHandler(second);
}
