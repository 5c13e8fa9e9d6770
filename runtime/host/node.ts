import path from "node:path";
import { callSite } from "../log/call-site.js";
import { fileLog } from "../log/file-log.js";
import type { HostLog } from "./host.js";

const logs = new Map<string, HostLog>();

export function hostLog(): HostLog | undefined {
  const dir = process.env.RECOURSE_LOG_DIR;
  if (!dir) return undefined;
  if (!logs.has(dir)) logs.set(dir, { write: fileLog(path.resolve(dir)), callSite });
  return logs.get(dir);
}
