#!/usr/bin/env node
import { run } from "./program.js";

// A reader such as `head` may leave early. The exit code still says what was found.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

void run(process.argv.slice(2)).then((exitCode) => (process.exitCode = exitCode));
