import ts from "typescript";
import { CALL_NAMES } from "../../analysis/calls/candidates.js";
import { codeIn } from "../../analysis/files/components.js";
import { RETRY_FUNCTION, RETRY_MODULE } from "../../analysis/retries/libraries.js";
import { JUDGED_NAMES } from "../../analysis/retries/platforms.js";
import { CONNECTING_WORD } from "../../analysis/retries/reconnects.js";
import { wordsOf } from "../../analysis/retries/signs.js";
import { packageName } from "../../analysis/values/modules.js";
import { isKnownPackage } from "../../sdks/index.js";
import { type LintRequest, MAX_FILE_CHARACTERS } from "../requests.js";
import { type Block, Outline } from "./outline.js";
import { isReturnedOrAwaited, lastName, propertiesNamed, receiverOf, unwrap } from "./syntax.js";

// Most of a lint's time goes into building ESLint's tree and its scopes, and most files have nothing to find.
// TypeScript's own tree takes a tenth of that time. Each test here is a looser form of the first test that the
// analysis makes of a call, a loop or a function, so it may let a clean file through but never hold a faulty one back.
// `lint` in `test/support/` fails if the screen would hold back any test's code that has a finding.

const OWN_NAME = /^(track|policy|protectedFetch|withRetry)$/;

/** A name, and those that it may stand for. */
function namesOf({ sources }: Outline, node: ts.Node | undefined): string[] {
  const name = lastName(node);
  return node && ts.isIdentifier(unwrap(node)) ? [name, ...(sources.get(name) ?? [])] : [name];
}

function isTellingModule(specifier: string): boolean {
  return isKnownPackage(packageName(specifier)) || RETRY_MODULE.test(specifier);
}

function saysPost(options: ts.Node): boolean {
  return propertiesNamed(options, "method").some(
    (part) => ts.isPropertyAssignment(part) && /^post$/i.test(lastName(part.initializer)),
  );
}

function mayBeCalledClient({ makers }: Outline, name: string): boolean {
  return [name, ...(makers.get(name) ?? [])].some((spelt) =>
    CALL_NAMES.calledAs.some((pattern) => pattern.test(spelt)),
  );
}

/** As its namesake in the analysis. */
function mayBeLlmCall(outline: Outline, call: ts.CallExpression): boolean {
  if (call.arguments.some(saysPost)) return true;
  const receiver = receiverOf(call);
  const names = namesOf(outline, call.expression);
  if (isReturnedOrAwaited(call) && mayBeCalledClient(outline, names[0]!)) return true;
  const mayBeMethod = receiver !== undefined || names.length > 1;
  return names.some((name) => {
    if (CALL_NAMES.functions.has(name)) return true;
    if (!mayBeMethod) return false;
    if (CALL_NAMES.plainMethods.has(name)) return true;
    if (!CALL_NAMES.nestedMethods.has(name)) return false;
    if (!receiver || propertiesNamed(call.arguments[0], "model").length) return true;
    return namesOf(outline, receiver).some((resource) =>
      CALL_NAMES.resourceMethods.has(`${resource}.${name}`),
    );
  });
}

/** A call of a retry library, a platform, our runtime, or anything else that is imported from a package we know. */
function mayBeKnownCall(outline: Outline, call: ts.CallExpression, listed: Set<string>): boolean {
  const names = namesOf(outline, call.expression);
  if (names.some((name) => listed.has(name) || OWN_NAME.test(name) || JUDGED_NAMES.has(name))) return true;
  const receiver = receiverOf(call);
  if (namesOf(outline, receiver ?? call.expression).some((name) => RETRY_FUNCTION.test(name))) return true;
  const modules = outline.modules.get(lastName(receiver ?? call.expression)) ?? [];
  return modules.some((module) => (receiver ? RETRY_MODULE.test(module) : isTellingModule(module)));
}

function mayReconnect({ calls, constructed, blocks }: Outline): boolean {
  const called = calls.map(({ expression }) => lastName(expression));
  if (!called.includes("setTimeout")) return false;
  const names = new Set([...called, ...constructed, ...blocks.flatMap((block) => block.names)]);
  return [...names].some((name) => CONNECTING_WORD.test(wordsOf(name)));
}

function isCounted(loop: ts.Node): boolean {
  if (!ts.isForStatement(loop)) return ts.isForOfStatement(loop) || ts.isForInStatement(loop);
  const { condition } = loop;
  return (
    condition !== undefined &&
    ts.isBinaryExpression(condition) &&
    /^[<>]=?$/.test(ts.tokenToString(condition.operatorToken.kind)!)
  );
}

/** As `canEndEarly`, `noticesFailure` and `restartsOf`. */
function mayRepeat({ blocks }: Outline, block: Block): boolean {
  const { node, names, awaits, notices, jumps, turnsTo } = block;
  if (!awaits || !notices) return false;
  if (!names.length) return jumps > 0 || !isCounted(node);
  const restarts = ({ starts }: Block): boolean => names.some((name) => starts.has(name));
  return (
    restarts(block) ||
    (turnsTo.size > 0 &&
      blocks.some((helper) => restarts(helper) && helper.names.some((name) => turnsTo.has(name))))
  );
}

function outlineOf(file: string, text: string): Outline | undefined {
  const { code, filePath } = codeIn(file, text);
  const options = {
    languageVersion: ts.ScriptTarget.Latest,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  };
  try {
    const tree = ts.createSourceFile(filePath, code, options);
    const { parseDiagnostics } = tree as unknown as { parseDiagnostics: unknown[] };
    return parseDiagnostics.length ? undefined : new Outline(tree);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** False only for a file in which `lint` would find nothing. One that cannot be read is left to `lint`, to say why. */
export function mayHaveFindings({ file, text, settings }: LintRequest): boolean {
  const outline = text.length <= MAX_FILE_CHARACTERS && outlineOf(file, text);
  if (!outline) return true;
  const listed = new Set(settings?.calls?.map((name) => name.split(".").at(-1)!));
  return (
    outline.loaded.some(isTellingModule) ||
    outline.calls.some((call) => mayBeLlmCall(outline, call) || mayBeKnownCall(outline, call, listed)) ||
    mayReconnect(outline) ||
    outline.blocks.some((block) => mayRepeat(outline, block))
  );
}
