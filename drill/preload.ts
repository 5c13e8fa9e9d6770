// `drill` and `watch` load this into each Node process of the user's command, before the application.
// The interception is our own: `@mswjs/interceptors` has left Node 20, and puts a socket of its own under
// every request, where a drill must touch only a model's.
import { planIn } from "./plan.js";
import { Exchanges } from "./preload/exchanges.js";
import { interceptFetch } from "./preload/fetch.js";
import { interceptHttp } from "./preload/http.js";
import { Policies } from "./preload/policies.js";
import { Recorder } from "./preload/recorder.js";
import { followTrails } from "./preload/trail.js";
import { noticeHttp2, noticeUndici } from "./preload/unseen.js";

/** The editor's terminal and the command line each bring a copy. */
const LOADED = Symbol.for("llm-recourse.preloaded");
const plan = planIn(process.env);

if (plan && !(LOADED in globalThis)) {
  Object.defineProperty(globalThis, LOADED, { value: true });
  const recorder = new Recorder(plan);
  const exchanges = new Exchanges(plan, recorder, new Policies(recorder));
  recorder.write({ type: "loaded" });
  followTrails();
  if (typeof fetch === "function")
    globalThis.fetch = interceptFetch(noticeUndici(fetch, recorder), exchanges);
  interceptHttp(exchanges);
  noticeHttp2(recorder);
}
