import type { BatchResult, FileToLint } from "../../eslint-plugin/standalone/index.js";
import type { WorkerClient } from "./worker-client.js";

/** The most files that the worker is offered at a time. It takes as many as it has time for. */
const BATCH_FILES = 200;

/** Lints files in short batches, so that a lint for typing can come between. `prepare` runs shortly before. */
export async function* lintInBatches<File, Prepared extends { request: FileToLint }>(
  worker: WorkerClient,
  files: File[],
  prepare: (file: File) => Prepared,
): AsyncGenerator<(Prepared & BatchResult)[]> {
  const waiting: Prepared[] = [];
  /** After the worker has stopped, files go one at a time up to here, to find the one that has stopped it. */
  let singlyUntil = 0;
  for (let done = 0; done < files.length;) {
    waiting.push(...files.slice(done + waiting.length, done + BATCH_FILES).map(prepare));
    const requests = waiting.slice(0, done < singlyUntil ? 1 : BATCH_FILES).map(({ request }) => request);
    const results = await worker
      .ask("lintBatch", () => requests)
      .catch(({ message }: Error): BatchResult[] => {
        if (requests.length === 1) return [{ problems: [], spots: [], skipped: message }];
        singlyUntil = done + requests.length;
        return [];
      });
    if (!results) return;
    done += results.length;
    yield results.map((result) => ({ ...waiting.shift()!, ...result }));
  }
}
