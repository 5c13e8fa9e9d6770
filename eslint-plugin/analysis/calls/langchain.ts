import { langchain, langchainWith } from "../../sdks/langchain.js";
import { type Call, type CallLike, dottedName, lastName } from "../ast.js";
import type { Project } from "../project.js";
import { elementsOf } from "../values/members.js";
import { optionOf } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { type External, externalsIn, type Value } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";

/** What a runnable is made of. */
interface Parts {
  models: External[];
  /** Every call on the way from a model to the runnable. */
  links: CallLike[];
  runsTools: boolean;
}

const MAX_NESTING = 8;
const RUNS_TOOLS = /Agent|createSupervisor|createSwarm/;

function gather(project: Project, value: Value, parts: Parts, depth: number, seen: Set<unknown>): boolean {
  if (depth > MAX_NESTING || seen.has(value)) return false;
  seen.add(value);
  const inside = (nodes: Parameters<typeof resolve>[1][]): boolean =>
    nodes
      .flatMap((node) => resolve(project, node))
      .filter((inner) => gather(project, inner, parts, depth + 1, seen)).length > 0;

  if (value.kind === "array") return inside(value.node.elements);
  if (value.kind === "object")
    return inside(
      value.node.properties.map((part) => (part.type === "Property" ? part.value : part.argument)),
    );
  if (value.kind !== "external") return false;

  const isLangChain = langchain.modules.test(value.module);
  // A store or a retriever holds a model for embedding or rewriting, but calling it is a search.
  // A graph's models are inside its nodes, and are judged there.
  if (isLangChain ? /Store|Retriever|Memory|Graph\(/.test(value.path) : !value.path.includes("pipe()"))
    return false;
  const isModel = isLangChain && langchain.client.test(value.path);
  if (isModel) parts.models.push(value);
  const links = value.calls.filter(
    (call, index) => (isModel ? index > 0 : isLangChain) || lastName(call.callee) === "pipe",
  );
  const holdsModel = inside(
    links
      .filter((call) => !/^(withFallbacks|bindTools|withStructuredOutput)$/.test(lastName(call.callee)))
      .flatMap((call) => call.arguments),
  );
  // `createAgent({ model: "openai:..." })` names its model in a string.
  if (!isModel && !holdsModel && !/^createAgent\(\)/.test(value.path)) return false;
  parts.links.push(...value.calls);
  parts.runsTools ||= RUNS_TOOLS.test(value.path);
  return true;
}

/** `withRetry`, `withFallbacks`, or an agent that is made with middleware which does the same. */
function isGuard(project: Project, link: CallLike): boolean {
  if (/^with(Retry|Fallbacks)$/.test(lastName(link.callee))) return true;
  const lists = optionOf(project, link.arguments[0], "middleware").filter(({ kind }) => kind === "array");
  return externalsIn(elementsOf(project, lists)).some(({ path }) =>
    /^model(Retry|Fallback)Middleware\(/.test(path),
  );
}

/** A call of a LangChain model, or of a chain or an agent that has one inside. */
export function langchainCall(
  project: Project,
  node: Call,
  receivers: Value[],
  method: string = lastName(node.callee),
): LlmCall | undefined {
  const shape = Object.hasOwn(langchain.methods, method) ? langchain.methods[method] : undefined;
  const parts: Parts = { models: [], links: [], runsTools: false };
  const runnables = receivers.filter(
    (value): value is External => value.kind === "external" && value.path.endsWith("()"),
  );
  if (!shape || !runnables.filter((value) => gather(project, value, parts, 0, new Set())).length)
    return undefined;
  return {
    node,
    sdk: langchainWith(parts.models),
    method,
    shape: parts.runsTools ? "agent" : shape,
    origins: parts.models.flatMap((model) =>
      model.calls
        .slice(0, 1)
        .filter(
          (call) =>
            call.type === "NewExpression" ||
            call.callee.type === "Super" ||
            lastName(call.callee) === "initChatModel",
        ),
    ),
    agents: parts.links.filter(({ callee }) => RUNS_TOOLS.test(dottedName(callee))),
    isChain: runnables.some((value) => !parts.models.includes(value) || value.path.includes("pipe()")),
    retriesBadOutput:
      parts.models.some(({ module }) => module === "@langchain/openai") &&
      parts.links.some(({ callee }) => lastName(callee) === "withStructuredOutput"),
    guards: parts.links.filter((link) => isGuard(project, link)),
  };
}
