import os from "node:os";
import type { ProcessStamp } from "./records.js";

export function processStamp(): ProcessStamp {
  return { host: os.hostname(), pid: process.pid, startedAt: Math.round(performance.timeOrigin) };
}

export function isRunning(pid: number): boolean {
  try {
    // Signal 0 is not sent. It only asks whether it could be.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
