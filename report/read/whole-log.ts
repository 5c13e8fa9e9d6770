import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { JSONParser } from "@streamparser/json";
import { LineSplitter } from "./lines.js";
import type { RecordReader } from "./record-reader.js";

const HEAD_BYTES = 1024;
/** An item is built whole before it can be looked at, and takes many times its size. */
const MAX_ITEM_BYTES = 2 ** 20;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
/** How a JSON document may begin, and where its items then are. The second is what AWS's command line prints. */
const DOCUMENTS = [
  { start: /^\s*\[\s*(\{\s*)?"/, items: "$.*" },
  { start: /^\s*\{\s*"events"\s*:\s*\[/, items: "$.events.*" },
];
/** An application's log may begin with a line that is a short array or object. */
const WHOLE_FIRST_LINE = /^\s*.*[\]}][ \t]*[\r\n]\s*[^\s,\]]/;

/** It completes "Expected ...". */
export const EXPECTED_LOG: string =
  'UTF-8 text with one JSON record a line, such as {"v":1,"type":"run",...}, or a JSON array of them. ' +
  "The runtime writes those to RECOURSE_LOG_DIR, and hands them to onEvent.";

type Bytes = AsyncIterable<Buffer>;

/** The first bytes of a stream, and the stream again from its start. */
async function peek(bytes: Bytes): Promise<{ head: Buffer; all: Bytes }> {
  const iterator = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: unknown;
  while (head.length < HEAD_BYTES) {
    const next = await iterator.next().catch((error) => void (failure = error));
    if (!next || next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): Bytes {
    yield head;
    if (failure) throw failure;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, all: all() };
}

async function readLines(bytes: Bytes, reader: RecordReader): Promise<void> {
  const lines = new LineSplitter(reader);
  try {
    for await (const chunk of bytes) lines.write(chunk);
  } finally {
    lines.endLine();
  }
}

/** One item at a time, since the array may be larger than memory. One array may follow another. */
async function readArrays(bytes: Bytes, reader: RecordReader, items: string): Promise<void> {
  const parser = new JSONParser({ paths: [items], keepStack: false, separator: "" });
  let bytesSinceItem = 0;
  parser.onValue = ({ value }) => {
    bytesSinceItem = 0;
    reader.item(value);
  };
  parser.onError = (cause) => {
    throw new Error("its JSON array is cut short or malformed", { cause });
  };
  for await (const chunk of bytes) {
    bytesSinceItem += chunk.length;
    parser.write(chunk);
    if (bytesSinceItem > MAX_ITEM_BYTES) throw new Error("an item of its JSON array is larger than 1 MiB");
  }
  parser.end();
}

/**
 * Reads a log to its end: lines or a JSON array, gzipped or not.
 * It throws if the log breaks off, and by then `reader` has had all that came before.
 */
export async function readWholeLog(bytes: Bytes, reader: RecordReader): Promise<void> {
  let { head, all } = await peek(bytes);
  // A failure in the pipeline reaches whoever reads its last stream.
  if (head.subarray(0, 2).equals(GZIP_MAGIC))
    ({ head, all } = await peek(pipeline(all, createGunzip(), () => {})));
  const text = head.toString();
  const document = WHOLE_FIRST_LINE.test(text) ? undefined : DOCUMENTS.find(({ start }) => start.test(text));
  await (document ? readArrays(all, reader, document.items) : readLines(all, reader));
}
