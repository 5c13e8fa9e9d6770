import { isCall, keyOf, lastName, type Node, propertyOf, receiverOf, unwrap } from "../../analysis/ast.js";
import { hasBodyArgument, optionsOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { declaratorOf, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { isGuess, optionOf } from "../../analysis/values/options.js";
import { originOf } from "../../analysis/values/origin.js";
import { resolve } from "../../analysis/values/resolve.js";
import type { Value } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";

const FILE_FIELDS = ["file", "image", "mask", "input_reference", "video"];
/** A request that cannot be seen has one of the fields, but hardly all. */
const OPTIONAL_FIELDS = ["mask", "input_reference", "video"];
const READ_ONCE =
  /(createReadStream|Readable\w*(\.\w+)?|PassThrough|Response|fetch|\.stream|\.pipe\w*)\(\)(\.body)?$/;
const READ_AGAIN =
  /(^|\.)(File|Blob|FormData|URLSearchParams|Uint8Array|Buffer(\.\w+)?|toFile|openAsBlob|readFile(Sync)?|stringify|blob|arrayBuffer)\(\)$/;

/** `file: createReadStream(name)` in the call itself. It stays there, so that each attempt opens the file anew. */
export function opensFile(node: Node): boolean {
  const inner = unwrap(node);
  if (!isCall(inner) || lastName(inner.callee) !== "createReadStream") return false;
  // With an `fd`, it would go on from where the last attempt stopped.
  const [, options] = inner.arguments;
  const isByName =
    !options ||
    (options.type === "ObjectExpression" &&
      options.properties.every((part) => part.type === "Property" && keyOf(part) !== "fd"));
  return (
    isByName && /^(fs|fs-extra|graceful-fs)$/.test(originOf(receiverOf(inner) ?? inner.callee).module ?? "")
  );
}

/** Whether a cast, or the variable's own annotation, says that the value is a file or a buffer. */
function isDeclaredAsBytes(node: Node): boolean {
  const type =
    node.type === "TSAsExpression"
      ? node.typeAnnotation
      : variableOf(node)?.identifiers[0]?.typeAnnotation?.typeAnnotation;
  if (type) return type.type === "TSTypeReference" && /^(File|Blob|Buffer)$/.test(lastName(type.typeName));
  const init = declaratorOf(variableOf(node))?.init;
  return init?.type === "TSAsExpression" && isDeclaredAsBytes(init);
}

/** What the file fields of `request` hold, other than files that the call opens itself. */
function filesIn(project: Project, request: Node | undefined): Value[] {
  return FILE_FIELDS.flatMap((field) => {
    const written = propertyOf(request, field)?.value;
    const values =
      written && (opensFile(written) || isDeclaredAsBytes(written)) ? [] : optionOf(project, request, field);
    return OPTIONAL_FIELDS.includes(field) && isGuess(values, field) ? [] : values;
  }).flatMap((value) =>
    value.kind === "array" ? value.node.elements.flatMap((item) => resolve(project, item)) : value,
  );
}

/** The values that a call sends as bytes. */
function bodiesOf(project: Project, call: LlmCall): Value[] {
  const { sdk, method, node } = call;
  const [first, second] = node.arguments;
  if (sdk.http) {
    const body = hasBodyArgument(call)
      ? resolve(project, second)
      : sdk.http.body.flatMap((name) => optionOf(project, optionsOf(call), name));
    // axios makes a form of an object that has a file in it.
    const forms = body.flatMap((value) => (value.kind === "object" ? value.node : []));
    const fields = forms.flatMap((form) =>
      FILE_FIELDS.flatMap((field) => resolve(project, propertyOf(form, field)?.value)),
    );
    return [...body, ...fields];
  }
  if (!sdk.uploads?.test(method)) return [];
  if (sdk.uploadsArguments) return first && opensFile(first) ? [] : resolve(project, first);
  return filesIn(project, first);
}

function isReadOnce(value: Value): boolean {
  return value.kind === "external" && (READ_ONCE.test(value.path) || value.module === "form-data");
}

function canBeReadAgain(value: Value): boolean {
  return value.kind === "external"
    ? READ_AGAIN.test(value.path)
    : /^(constant|object|array|shape)$/.test(value.kind);
}

/** A second attempt must send the whole body again. Of a stream, it would send what the first had left. */
export function checkUpload(draft: Draft, call: LlmCall): void {
  const bodies = bodiesOf(draft.analysis.project, call);
  if (bodies.some(isReadOnce)) throw new Unsafe("it uploads a stream, which can be read only once");
  if (!bodies.every(canBeReadAgain))
    draft.check("what it uploads is not a stream, which can be read only once");
}
