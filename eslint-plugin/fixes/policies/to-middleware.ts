import {
  closest,
  followsAwait,
  type FunctionNode,
  isFunction,
  keyOf,
  type Node,
  type NodeOf,
  ownCode,
  receiverOf,
  unwrap,
  wrapped,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import type { Analysis } from "../../analysis/index.js";
import type { Run } from "../../analysis/misuse/runs.js";
import { clientGuardOf } from "../../analysis/protection/client-guards.js";
import { resolve } from "../../analysis/values/resolve.js";
import type { Settings } from "../call-options.js";
import { wrapModel } from "../calls/middleware.js";
import { replacedRetryChecks } from "../calls/retry-switch.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";
import { inlineCallback } from "./context.js";
import { removeRun } from "./remove-run.js";

/** The run's options that mean the same to the middleware. */
const CARRIED = /^(name|target|backoff|timeout|reject|onWait)$/;

/** The one expression that the callback consists of. It is the call, or a part of a stream that the call gives. */
function soleExpression(callback: FunctionNode, call: LlmCall): Node {
  const { body } = callback;
  const [statement, other] = body.type === "BlockStatement" ? body.body : [];
  const returned = (statement?.type === "ReturnStatement" && !other && statement.argument) || body;
  const result = returned.type === "AwaitExpression" ? returned.argument : returned;
  const startsWithCall = result.range[0] === call.node.range[0] && /^(Call|Member)/.test(result.type);
  const isSole = result === call.node || (call.shape === "quiet-stream" && startsWithCall);
  if (!isSole) throw new Unsafe("its callback does more than make the call");
  // An `await`, and the `this` of a `function`, would mean something else outside.
  const awaits = ownCode(result).some(({ type }) => type === "AwaitExpression");
  if (awaits || callback.type !== "ArrowFunctionExpression")
    throw new Unsafe("the call cannot be moved out of its callback");
  return result;
}

function fieldsOf({ options }: Run): NodeOf<"Property">[] {
  if (!options) return [];
  const object = unwrap(options);
  const fields: Node[] | undefined = object.type === "ObjectExpression" ? object.properties : undefined;
  const isPlain = (field: Node): field is NodeOf<"Property"> =>
    field.type === "Property" && !field.method && field.kind === "init" && keyOf(field) !== undefined;
  if (!fields?.every(isPlain)) throw new Unsafe("the run's options are not written out");
  return fields;
}

function middlewareOptions(draft: Draft, run: Run): Settings {
  const isText = (node: Node): boolean =>
    node.type === "TemplateLiteral" ||
    resolve(draft.analysis.project, node).every((value) => value.kind === "constant");
  return fieldsOf(run).flatMap((field): Settings => {
    const name = keyOf(field)!;
    if (name === "signal") return [];
    if (!CARRIED.test(name)) throw new Unsafe(`the run's \`${name}\` does not carry over to the middleware`);
    if (name === "timeout") draft.check("its timeouts may hold for each step");
    if (name !== "target" || isText(field.value)) return [[name, draft.text(field.value)]];
    // The middleware takes only a name, and without one tells targets apart by itself.
    draft.check("the model's provider and key may stand in for its `target`");
    return [];
  });
}

/** Whether the code round the run does as well with a value as with a promise of it. */
function takesPlainValue({ node }: Run): boolean {
  const { parent } = wrapped(node);
  const fn = closest(node, isFunction);
  return followsAwait(node) || (Boolean(fn?.async) && (parent === fn || parent?.type === "ReturnStatement"));
}

/** Takes the run from round an AI SDK call, and puts its policy inside the call's model. */
export function moveToMiddleware(analysis: Analysis, run: Run, call: LlmCall): Offer | undefined {
  const { project } = analysis;
  if (!call.sdk.hasNoClient || !call.sdk.takesMiddleware?.test(call.method)) return undefined;
  if (run.method !== "run") throw new Unsafe(`the call would not give what \`${run.method}\` gives`);
  if (clientGuardOf(project, call)) throw new Unsafe("its model retries already, so the run can simply go");
  const moved = soleExpression(inlineCallback(run.callback), call);
  if (call.shape === "quiet-stream" && !takesPlainValue(run))
    throw new Unsafe(`the run gives a promise, and \`${call.method}\` does not`);

  const draft = new Draft(analysis, run.node);
  draft.check("a retry of each step is enough");
  draft.check(...replacedRetryChecks(call));
  const options = middlewareOptions(draft, run);
  wrapModel(draft, call, call.node, options, draft.text(receiverOf(run.node)!));
  removeRun(draft, run, call, moved);
  return draft.offer("Move the policy into the model, with the policy middleware");
}
