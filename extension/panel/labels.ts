import type { Call } from "../calls/call-index.js";
import type { CallLabel } from "./protocol.js";

/** From its workspace folder, which is named too if there are several. Of any other path, the last two parts. */
export function shortPath(file: string, roots: readonly string[]): string {
  const partsOf = (place: string): string[] => place.split(/[\\/]/).filter(Boolean);
  const parts = partsOf(file);
  const root = roots.map(partsOf).find((above) => above.every((part, index) => part === parts[index]));
  return parts.slice(root ? root.length - Number(roots.length > 1) : -2).join("/");
}

export function labelOf(
  { id, name, caller, callerPlace, place, logged, title }: Call,
  roots: readonly string[],
): CallLabel {
  if (caller)
    return {
      id,
      name,
      path: shortPath((callerPlace ?? caller).file, roots),
      line: callerPlace ? callerPlace.line + 1 : caller.line,
      isSure: callerPlace !== undefined,
    };
  if (place) return { id, name, path: shortPath(place.file, roots), line: place.line + 1, isSure: true };
  if (logged) return { id, name, path: shortPath(logged.file, roots), line: logged.line, isSure: false };
  return { id, name: title, isSure: false };
}
