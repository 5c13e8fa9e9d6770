import { type CallLike, isCall, propertyOf, unwrap } from "../../analysis/ast.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { optionOf, soleConstant } from "../../analysis/values/options.js";
import { originOf } from "../../analysis/values/origin.js";
import { resolve } from "../../analysis/values/resolve.js";
import { setOptions } from "../call-options.js";
import type { Draft } from "../draft.js";
import { replace, Unsafe } from "../edit.js";
import { FALLBACK_HINT } from "../policy-file.js";
import { type Fallback, providerPackage } from "./providers.js";

/** Longer than a healthy answer takes to begin, and shorter than the SDKs' timeouts. */
const HEDGE_AFTER_MS = "60_000";

export function hasFallback(project: Project, policy: CallLike, fallback: Fallback): boolean {
  const { name } = providerPackage(fileOf(policy).path, fallback);
  return optionOf(project, policy.arguments[0], "fallbackModels")
    .flatMap((list) => (list.kind === "array" ? list.node.elements.filter(isCall) : []))
    .filter(({ callee }) => originOf(callee).module === name && originOf(callee).name === fallback.provider)
    .some((entry) => soleConstant(resolve(project, entry.arguments[0])) === fallback.model);
}

/** Adds a model to the end of a policy's fallbacks. The first also gets a hedge, without which a hang never ends. */
export function addFallback(draft: Draft, policy: CallLike, fallback: Fallback): void {
  const { project } = draft.analysis;
  const [options] = policy.arguments;
  const written = propertyOf(options, "fallbackModels")?.value;
  const list = written && unwrap(written);
  if (optionOf(project, options, "fallbackModels").length && list?.type !== "ArrayExpression")
    throw new Unsafe("its policy's `fallbackModels` are not written out as a list");
  const last = list?.type === "ArrayExpression" ? list.elements.at(-1) : undefined;
  if (list && !last) throw new Unsafe("its policy has `fallbackModels: []`");

  const provider = draft.use(fallback.provider, policy, providerPackage(project.absolutePath, fallback).name);
  const model = `${provider}(${draft.quoted(fallback.model)})`;
  const hedge = optionOf(project, options, "hedgeAfterMs").length
    ? []
    : [["hedgeAfterMs", HEDGE_AFTER_MS] as const];
  draft.edits.push(
    ...(last
      ? draft.append(last, [model])
      : setOptions(draft, policy, 0, [["fallbackModels", `[${model}]`], ...hedge])),
  );
  const hint = new RegExp(`${FALLBACK_HINT.join("\\r?\\n").replace(/[()[\]{}]/g, "\\$&")}\\r?\\n`).exec(
    draft.sourceCode.text,
  );
  if (hint) draft.edits.push(replace({ range: [hint.index, hint.index + hint[0].length] }, ""));
}
