import fs from "node:fs";
import path from "node:path";
import ignore, { type Ignore } from "ignore";

/** Each tool's files. A `!` line takes back only what the same tool was told to ignore. */
const TOOLS = [[".git/info/exclude", ".gitignore"], [".ignore"], [".eslintignore"]];

/** What one tool's ignore files in one folder say. */
export interface Layer {
  tool: string[];
  folder: string;
  rules: Ignore;
}

const noRules = (): Ignore => ignore({ ignorecase: false });

export function layersIn(folder: string): Layer[] {
  return TOOLS.flatMap((tool) => {
    const texts = tool
      .map((name) => path.join(folder, name))
      .filter((file) => fs.existsSync(file) && fs.statSync(file).isFile())
      .map((file) => new TextDecoder().decode(fs.readFileSync(file)));
    return texts.length ? { tool, folder, rules: noRules().add(texts.join("\n")) } : [];
  });
}

/** `layers` are nearest first. As in git, the nearest that has a rule for the place decides. */
export function isIgnored(layers: Layer[], place: string, isFolder: boolean): boolean {
  return TOOLS.some(
    (tool) =>
      layers
        .filter((layer) => layer.tool === tool)
        .map(({ folder, rules }) => rules.test(path.relative(folder, place) + (isFolder ? "/" : "")))
        .find(({ ignored, unignored }) => ignored || unignored)?.ignored,
  );
}

/** A layer for use inside `folder`. If a nearer one has taken that folder back, this one's other rules still hold. */
export function inside(folder: string, layer: Layer): Layer {
  if (!isIgnored([layer], folder, true)) return layer;
  const depth = path.relative(layer.folder, folder).split(path.sep).length;
  return {
    ...layer,
    rules: noRules()
      .add(layer.rules)
      .add(`!${"/*".repeat(depth)}/`),
  };
}

/** As `dist`, `dist/*` and `dist/**` do. */
export function ignoresAllOf(folder: string, layer: Layer): boolean {
  return isIgnored([layer], path.join(folder, "any name"), true);
}
