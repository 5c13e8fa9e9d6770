import type { Debugger } from "node:inspector";
import { detach } from "../../runtime/shape.js";

type Details = Pick<Debugger.ScriptParsedEventDataType, "url" | "sourceMapURL" | "hasSourceURL">;

const byHash = new Map<string, Details | undefined>();

/** The debugger lists all scripts as soon as it is enabled, and is off again before any of them goes on. */
function listScripts(): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Node may be built without it.
  const { Session } = require("node:inspector") as typeof import("node:inspector");
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => byHash.set(params.hash, params));
  session.post("Debugger.enable");
  session.disconnect();
}

/** Of a script that tsx, Vitest, Jest or the like has made in memory. Only the engine knows all their source maps. */
export function detailsOf(hash: string): Details | undefined {
  if (!byHash.has(hash)) {
    byHash.set(hash, undefined);
    detach(listScripts);
  }
  return byHash.get(hash);
}
