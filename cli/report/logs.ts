import fs from "node:fs";
import path from "node:path";
import { globby } from "globby";
import { EXPECTED_LOG, plural, readWholeLog, type RecordReader } from "../../report/index.js";
import { withProgress } from "../terminal.js";
import { UsageError } from "../usage-error.js";

const STANDARD_INPUT = "-";
/** Rotation adds a number or a date to a name, and compression `.gz`. */
const LOG_NAMES = ["**/*.{jsonl,ndjson,json,log,txt}", "**/*.{jsonl,ndjson,json,log,txt}[.-]*", "**/*.gz"];

async function filesOf(given: string): Promise<string[]> {
  if (given === STANDARD_INPUT) return [given];
  const stats = fs.statSync(given, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${given} does not exist.`);
  if (!stats.isDirectory()) return [path.normalize(given)];
  const names = await globby(LOG_NAMES, { cwd: given, ignore: ["**/node_modules/**"] });
  if (!names.length)
    throw new UsageError(
      `${given} holds no log. Expected files that end in .jsonl, .ndjson, .json, .log, .txt or .gz.`,
    );
  return names.sort().map((name) => path.join(given, name));
}

/** Gives what went wrong, if anything did. */
async function readLog(file: string, reader: RecordReader, onChunk: () => void): Promise<string | undefined> {
  const name = file === STANDARD_INPUT ? "Standard input" : file;
  const recordsSoFar = (): number => reader.records + reader.losses.newerLines;
  const before = recordsSoFar();
  async function* bytes(): AsyncIterable<Buffer> {
    for await (const chunk of file === STANDARD_INPUT ? process.stdin : fs.createReadStream(file)) {
      yield chunk;
      onChunk();
    }
  }
  try {
    await readWholeLog(bytes(), reader);
  } catch (error) {
    return `${name} could not be read${recordsSoFar() > before ? " to its end" : ""}: ${(error as Error).message}.`;
  }
  return recordsSoFar() > before ? undefined : `${name} holds no record.`;
}

/** Reads files, folders and standard input, and gives what went wrong with any. It throws if none has a record. */
export async function readLogs(given: string[], reader: RecordReader): Promise<string[]> {
  const files = new Set((await Promise.all(given.map(filesOf))).flat());
  const problems: string[] = [];
  await withProgress(async (show) => {
    for (const file of files) {
      const problem = await readLog(file, reader, () =>
        show(() => `Read ${plural(reader.records, "record")}`),
      );
      if (problem) problems.push(problem);
    }
  });
  if (reader.records) return problems;
  if (reader.losses.newerLines)
    throw new UsageError("The records are of a newer format. Update llm-recourse to read them.");
  throw new UsageError(`${problems.join(" ")} Expected ${EXPECTED_LOG}`);
}
