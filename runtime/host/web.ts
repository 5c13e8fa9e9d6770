import type { HostLog } from "./host.js";

export function hostLog(): HostLog | undefined {
  return undefined;
}
