import { lossesInWords, RecordReader, ReportBuilder, RunCollector } from "../../report/index.js";
import { print, printJson } from "../terminal.js";
import { Page } from "./html/page.js";
import { readLogs } from "./logs.js";
import { toText } from "./text.js";

export async function report(logs: string[], { format }: { format: string }): Promise<number> {
  const builder = new ReportBuilder();
  const page = format === "html" ? new Page() : undefined;
  const collector = new RunCollector((run) => {
    builder.add(run);
    page?.add(run);
  });
  const reader = new RecordReader(collector);
  const problems = await readLogs(logs, reader);
  collector.end();

  const result = builder.report();
  const notices = [...problems, ...lossesInWords(reader.losses)];
  if (format === "json") printJson({ records: reader.records, ...reader.losses, notices, ...result });
  else print(page ? page.render(result, notices) : toText(result, notices));
  return 0;
}
