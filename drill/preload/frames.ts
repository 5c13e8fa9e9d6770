import type { Site } from "../../runtime/log/records.js";
import { type Owner, ownerOf, Script } from "./scripts.js";

/** A place in the application's code, as the engine has it. There is one object for each place. */
export interface Frame {
  script: Script;
  line: number;
  column: number;
  /** Where its function begins in the script. */
  within: string;
}

type Found = Frame | Exclude<Owner, "app">;

/** Two frames that say more than whose they are: Node begins to load a module, or p-queue starts its next task. */
const SIGNS = [
  {
    sign: "loader",
    script: /^node:internal\/modules\/esm\/module_job$/,
    shows: (site: NodeJS.CallSite) => site.isConstructor(),
  },
  {
    sign: "queue",
    script: /[\\/]p-queue[\\/]/,
    shows: (site: NodeJS.CallSite) => /[_#]next$/.test(site.getFunctionName() ?? ""),
  },
] as const;
type Sign = (typeof SIGNS)[number];

// This runs for each frame of each promise, so all is worked out once.
const owners = new Map<string, { owner: Owner; sign: Sign | undefined }>();
const scripts = new Map<string, { script: Script; frames: Map<number, Found> }>();

function find(script: Script, site: NodeJS.CallSite): Found {
  const [line, column] = [site.getLineNumber() ?? 1, site.getColumnNumber() ?? 1];
  const owner = script.ownerAt(line, column);
  const within = `${site.getEnclosingLineNumber()}:${site.getEnclosingColumnNumber()}`;
  return owner === "app" ? { script, line, column, within } : owner;
}

/** The application's frame, or else whose code it is. */
export function frameAt(site: NodeJS.CallSite): Found | Sign["sign"] {
  const name = site.getScriptNameOrSourceURL() ?? "";
  if (!owners.has(name))
    owners.set(name, { owner: ownerOf(name), sign: SIGNS.find(({ script }) => script.test(name)) });
  const { owner, sign } = owners.get(name)!;
  if (sign?.shows(site)) return sign.sign;
  if (owner !== "app") return owner;

  // A dev server loads many versions under one name.
  const hash = site.getScriptHash();
  let known = scripts.get(name + hash);
  if (!known) scripts.set(name + hash, (known = { script: new Script(name, hash), frames: new Map() }));
  const position = site.getPosition();
  let found = known.frames.get(position);
  if (!found) known.frames.set(position, (found = find(known.script, site)));
  return found;
}

export function isSameFunction(one: Frame, other: Frame): boolean {
  return one.script === other.script && one.within === other.within;
}

export function siteOf({ script, line, column }: Frame): Site {
  return script.siteAt(line, column);
}
