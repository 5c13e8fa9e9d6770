import fs from "node:fs";
import path from "node:path";
import { checkSize } from "../read/tail.js";
import { EXPECTED_LOG, readWholeLog } from "../read/whole-log.js";
import { LogModel } from "./model.js";

/** The latest runs of a finished log. It throws if the file has no record at all. */
export async function readLogFile(file: string): Promise<LogModel> {
  checkSize(file, (await fs.promises.stat(file)).size);
  const model = new LogModel();
  await readWholeLog(fs.createReadStream(file), model.reader).catch((error: Error) => {
    model.brokeOff = error.message;
  });
  model.markUnfinished(() => true);
  if (model.reader.records || model.losses.newerLines) return model;
  const name = path.basename(file);
  throw new Error(
    model.brokeOff
      ? `${name} cannot be read: ${model.brokeOff}.`
      : `${name} holds no record. Expected ${EXPECTED_LOG}`,
  );
}
