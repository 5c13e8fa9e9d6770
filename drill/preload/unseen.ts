// LLM requests that go by a way which is not intercepted. They are noticed, so that a drill can say that it missed them.
import { subscribe } from "node:diagnostics_channel";
import http2 from "node:http2";
import type { Loose } from "../../runtime/shape.js";
import type { UnseenEvent } from "../events.js";
import { modelUrlIn } from "./fetch.js";
import type { Recorder } from "./recorder.js";
import { isModelsUrl } from "./request.js";
import { Scope } from "./scope.js";
import { currentStep, originAt } from "./trail.js";

function modelUrlAt(method: unknown, path: string, origin: string): URL | undefined {
  const url = method === "POST" && URL.canParse(path, origin) ? new URL(path, origin) : undefined;
  return url && (isModelsUrl(url) || /^\/v1\/(messages|responses)$/.test(url.pathname)) ? url : undefined;
}

function notice(recorder: Recorder, way: UnseenEvent["way"], { host }: URL): void {
  recorder.write({ type: "unseen", way, host, ...originAt(currentStep()) });
}

export function noticeHttp2(recorder: Recorder): void {
  const { connect } = http2;
  (http2 as Loose).connect = (...args: Parameters<typeof connect>) => {
    const session = connect(...args);
    const { request } = session;
    session.request = (headers, options) => {
      const url = modelUrlAt(headers?.[":method"], String(headers?.[":path"]), String(args[0]));
      if (url) notice(recorder, "HTTP/2", url);
      return request.call(session, headers, options);
    };
    return session;
  };
}

/** Every copy of undici announces its requests, Node's own too. So that one has to be used through the result. */
export function noticeUndici(send: typeof fetch, recorder: Recorder): typeof fetch {
  const isSeen = new Scope<true>();
  subscribe("undici:request:create", (message) => {
    const { method, path, origin } = (message as Loose).request;
    const url = modelUrlAt(method, path, String(origin));
    if (url && !isSeen.value) notice(recorder, "the undici package", url);
  });
  return (input, init) =>
    modelUrlIn(input, init) ? isSeen.run(true, () => send(input, init)) : send(input, init);
}
