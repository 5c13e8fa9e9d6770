// A provider on this machine that is having a bad day. It needs no key.
import { once } from "node:events";
import http from "node:http";

const STATUSES = [200, 429, 200, 503, 503, 200];
const ANSWER = {
  choices: [{ finish_reason: "stop", message: { content: "Answered." } }],
  usage: { prompt_tokens: 9, completion_tokens: 2 },
};

let count = 0;
const server = http.createServer((request, response) => {
  const status = STATUSES[count++ % STATUSES.length];
  response.writeHead(status, {
    "content-type": "application/json",
    connection: "close",
    ...(status === 429 && { "retry-after": "1" }),
  });
  response.end(JSON.stringify(status === 200 ? ANSWER : { error: { message: "Try again." } }));
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");

export const providerUrl = `http://127.0.0.1:${server.address().port}`;
