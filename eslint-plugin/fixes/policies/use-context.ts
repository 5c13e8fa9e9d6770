import { descendants, type Node, propertyOf } from "../../analysis/ast.js";
import { isReference, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { llmCallsIn } from "../../analysis/misuse/late-results.js";
import { listOf, type Run } from "../../analysis/misuse/runs.js";
import type { Project } from "../../analysis/project.js";
import { soleConstant } from "../../analysis/values/options.js";
import { resolve } from "../../analysis/values/resolve.js";
import { HOLE } from "../../analysis/values/value.js";
import { Draft } from "../draft.js";
import { type Offer, replace, Unsafe } from "../edit.js";
import { modelOf, runSiteOf, setFields } from "../refactors/run-site.js";
import { inlineCallback, readContext } from "./context.js";

// Both edits leave a run's first attempt as it was.

function isSameValue(project: Project, a: Node, b: Node): boolean {
  const constant = soleConstant(resolve(project, a));
  const variable = variableOf(a);
  if (variable && variable === variableOf(b)) return true;
  return (
    typeof constant === "string" && !constant.includes(HOLE) && constant === soleConstant(resolve(project, b))
  );
}

/** Makes the call ask each tier's model, where it now asks the first for all. */
export function useModel(analysis: Analysis, run: Run): Offer {
  const { project } = analysis;
  const draft = new Draft(analysis, run.node);
  const callback = inlineCallback(run.callback);
  const site = runSiteOf({ llmCalls: llmCallsIn(project, callback) }, run.node)!;
  const asked = modelOf(draft, site);
  if (!asked) throw new Unsafe("the request's model is not written out");
  const [first] = listOf(project, run, "models") ?? [];
  if (!first || !isSameValue(project, asked.id, first))
    throw new Unsafe("the request's model is not plainly the first of `models`");
  const model = readContext(draft, callback, "model", [site.call!.node]);
  draft.edits.push(...setFields(draft, site, [[asked.field, asked.withId(model)]]));
  draft.check("every model in the list takes this request");
  return draft.offer("Ask each tier's own model");
}

/** Makes the callback read `input`, where it now reads the variable that `input` is set to. */
export function useInput(analysis: Analysis, run: Run): Offer {
  const draft = new Draft(analysis, run.node);
  const callback = inlineCallback(run.callback);
  const given = propertyOf(run.options, "input")?.value;
  const variable = given && variableOf(given);
  const reads = descendants(callback.body).filter(
    (node) => variable && isReference(node) && variableOf(node) === variable,
  );
  const [read, other] = reads;
  if (!read || other || variable!.references.some((use) => use.identifier === read && use.isWrite()))
    throw new Unsafe("it is not plain which part of the request is the input");
  const input = readContext(draft, callback, "input", [read]);
  const isShorthand = read.parent?.type === "Property" && read.parent.shorthand;
  draft.edits.push(replace(read, isShorthand ? `${draft.text(read)}: ${input}` : input));
  draft.check(`\`${variable!.name}\` is not given another value during the run`);
  return draft.offer("Send the attempt's input");
}
