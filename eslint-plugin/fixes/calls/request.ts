import { isCall, lastName, type Node, propertyOf, receiverOf, unwrap } from "../../analysis/ast.js";
import { hasBodyArgument, optionsOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";

// The parts of a call, as they are written.

/** The expression that the method is called on: `client` in `client.chat.completions.create()`. */
export function clientOf({ node, method }: LlmCall): Node | undefined {
  const receiver = receiverOf(node);
  if (!receiver) return undefined;
  let client = unwrap(receiver);
  for (const name of method.split(".").slice(0, -1).reverse()) {
    if (client.type !== "MemberExpression" || lastName(client) !== name) break;
    client = unwrap(client.object);
  }
  return client;
}

/** The object that holds the model and the prompt: an argument, a Bedrock command's input or an HTTP body. */
export function requestOf(call: LlmCall): Node | undefined {
  const { sdk, node } = call;
  const [first, second] = node.arguments;
  if (sdk.takesModelFirst) return second;
  if (!sdk.http) return first?.type === "NewExpression" ? first.arguments[0] : first;
  const body = hasBodyArgument(call)
    ? second
    : sdk.http.body.map((name) => propertyOf(optionsOf(call), name)?.value).find(Boolean);
  return isCall(body) && lastName(body.callee) === "stringify" ? body.arguments[0] : body;
}

export function modelIn(request: Node | undefined): Node | undefined {
  return (propertyOf(request, "model") ?? propertyOf(request, "modelId"))?.value;
}

/** The id in the AI SDK's `openai("gpt-4o")` or `openai(modelId)`. */
export function idGivenToProvider(model: Node | undefined): Node | undefined {
  const [id, more] = isCall(model) ? model.arguments : [];
  return id && !more && (/Literal/.test(id.type) || /model(Id|Name)?$/i.test(lastName(id))) ? id : undefined;
}
