/** Prints whether a goal was reached. A miss sets the exit code, and the other benchmarks still run. */
export function check(goal, isReached) {
  console.log(`${isReached ? "reached" : "MISSED"}: ${goal}`);
  if (!isReached) process.exitCode = 1;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The median milliseconds of each task. They take turns, so that a busy moment hits them alike. */
export async function interleave(tasks, rounds) {
  const times = Object.fromEntries(Object.keys(tasks).map((name) => [name, []]));
  for (let round = -1; round < rounds; round++) {
    for (const [name, task] of Object.entries(tasks)) {
      globalThis.gc();
      const startedAt = performance.now();
      await task();
      if (round >= 0) times[name].push(performance.now() - startedAt);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

export function heapUsed() {
  globalThis.gc();
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}
