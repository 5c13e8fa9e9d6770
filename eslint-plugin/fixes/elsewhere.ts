import { addTo, type CallLike, descendants, type Node } from "../analysis/ast.js";
import { fileOf } from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { PACKAGE } from "../settings.js";
import { Draft } from "./draft.js";
import { type Offer, type Place, Unsafe } from "./edit.js";

export function placeOf(node: Node): Place {
  return { file: fileOf(node).path, range: node.range };
}

function callAt({ sourceCode }: Analysis, { range: [start, end] }: Place): CallLike | undefined {
  const holdsIt = ({ range }: Node): boolean => range[0] <= start && end <= range[1];
  return descendants(sourceCode.ast, holdsIt).find(
    (node): node is CallLike => "callee" in node && node.range[0] === start && node.range[1] === end,
  );
}

/** One offer that edits each of some calls or `new` expressions, in whichever files they are. */
export function offerAt(
  analysis: Analysis,
  title: string,
  places: readonly Place[],
  edit: (draft: Draft, call: CallLike) => void,
): Offer {
  const byFile = new Map<string, Place[]>();
  for (const place of places) addTo(byFile, place.file, place);
  const whole: Offer = { title, edits: [] };
  for (const [file, here] of byFile) {
    const there = file === analysis.project.file.path ? analysis : analysis.open?.(file);
    const calls = there && here.map((place) => callAt(there, place)!);
    if (!calls?.every(Boolean))
      throw new Unsafe(`the edit belongs in another file, where \`${PACKAGE} fix\` can make it`);
    const draft = new Draft(there!, calls[0]!);
    for (const call of calls) edit(draft, call);
    const { edits, check, declaresPolicy } = draft.offer(title);
    whole.check ??= check;
    if (there === analysis) Object.assign(whole, { edits, declaresPolicy });
    else (whole.elsewhere ??= []).push({ file, text: there!.sourceCode.text, edits, declaresPolicy });
  }
  return whole;
}
