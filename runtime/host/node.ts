import { channel } from "node:diagnostics_channel";
import path from "node:path";
import { callSite } from "../log/call-site.js";
import { fileLog } from "../log/file-log.js";
import { type HostLog, LOG_CHANNEL, type LogOffer } from "./host.js";

const logs = new Map<string, HostLog>();

function logInFolder(): HostLog | undefined {
  const dir = process.env.RECOURSE_LOG_DIR;
  if (!dir) return undefined;
  if (!logs.has(dir)) logs.set(dir, { write: fileLog(path.resolve(dir)), callSite });
  return logs.get(dir);
}

/** A channel, unlike a global, reaches out of the sandbox in which Jest runs a test. */
export function hostLog(): HostLog | undefined {
  const offer: LogOffer = { log: logInFolder() };
  channel(LOG_CHANNEL).publish(offer);
  return offer.log;
}
