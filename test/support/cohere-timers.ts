// cohere-ai does not clear its timeout when `fetch` rejects, as it does on an abort or a refused connection.
// That timer would keep the process alive for 300 s, and no option turns it off. Here it still fires, but holds nothing.
import { createRequire } from "node:module";

// By its path, since the package does not export this file.
const signals = createRequire(import.meta.url)("../node_modules/cohere-ai/core/fetcher/signals.js");
const { getTimeoutSignal } = signals;

signals.getTimeoutSignal = (timeoutMs) => {
  const timeout = getTimeoutSignal(timeoutMs);
  timeout.abortId.unref();
  return timeout;
};
