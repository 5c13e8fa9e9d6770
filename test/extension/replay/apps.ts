// Random apps whose calls share helpers, clients, policies and models.
import { buildSync } from "esbuild";
import path from "node:path";
import { seeded } from "../../support/fake-clock.js";

const HOSTS = ["127.0.0.1:1", "127.0.0.2:1"];
const MODELS = ["large", "small"];
const TROUBLES = ["none", "none", "none", "hangs", "hangs", "a spell of hangs", "outages", "bad format"];

const [{ text: WORLD }] = buildSync({
  entryPoints: [path.join(import.meta.dirname, "world.ts")],
  bundle: true,
  platform: "node",
  format: "esm",
  write: false,
}).outputFiles;

/** A place where options are written, and the calls that it serves. */
function drawPlace(pick, id) {
  const route = pick(["own line", "helper", "helper", "client"]);
  const calls = Array.from({ length: route === "own line" ? 1 : pick([2, 3]) }, (_, index) => ({
    name: `call${id}${index}`,
    host: pick([0, 1]),
    model: pick(MODELS),
    answerMs: pick([60, 60, 800, 20_000]),
    perMinute: pick([3, 12, 12, 40]),
    offsetMs: pick([0, 130, 410]),
    trouble: pick(TROUBLES),
  }));
  const totalMs = pick([undefined, undefined, undefined, 45_000]);
  return {
    id,
    route,
    calls,
    policy: pick(["llm", "llm", "other"]),
    hasFallback: pick([true, false, false]),
    hasTarget: pick([true, true, true, true, false]),
    totalMs,
  };
}

function codeOfClient({ id, calls, policy, hasFallback }, timeout) {
  const fallback = hasFallback ? 'fallbackModels: [{ model: "spare" }], ' : "";
  const callers = calls.map(
    ({ name, host, model }) =>
      `export const ${name} = (content) => fetch${id}("http://${HOSTS[host]}/v1/chat/completions", post("${model}", content));`,
  );
  return [`const fetch${id} = protectedFetch(${policy}, { ${timeout}${fallback}fetch: send });`, ...callers];
}

function codeOfRun({ id, route, calls, policy, hasFallback, hasTarget }, timeout) {
  const create = (model) =>
    `client.chat.completions.create({ model${model}, messages }, { signal, maxRetries: 0 })`;
  const fallback = hasFallback
    ? `fallbacks: [{ name: "spare", target: [client, "spare"], call: () => spare(client, messages) }], `
    : "";
  const name = route === "helper" ? "name" : `name: "${calls[0].name}"`;
  return [
    `function ask${id}(name, client, modelId, content) {`,
    `  const messages = [{ role: "user", content }];`,
    `  return ${policy}.run(({ signal }) => ${create(": modelId")}, { ${name}, ${timeout}${fallback}${hasTarget ? "target: [client, modelId], " : ""}validate });`,
    "}",
    ...calls.map(
      (call) =>
        `export const ${call.name} = (content) => ask${id}("${call.name}", client${call.host}, "${call.model}", content);`,
    ),
  ];
}

/** The files of an app, and the calls that it has. */
export function drawApp(seed) {
  const random = seeded(seed * 7919);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const places = Array.from({ length: pick([2, 3]) }, (_, id) => drawPlace(pick, id));
  const calls = places.flatMap((place) => place.calls);
  const busy = pick([...calls, ...calls.map(() => undefined)]);
  if (busy) Object.assign(busy, { perMinute: pick([70, 100]), trouble: "none", answerMs: 800 });
  if (busy) busy.model = pick([busy.model, "huge", "huge"]);
  // A limit that is too wide would hold this one back.
  const bystander = busy && calls.find(({ host, model }) => host !== busy.host || model !== busy.model);
  if (bystander) bystander.perMinute = 70;
  const limits = busy ? { [`${HOSTS[busy.host]} ${busy.model}`]: 50 } : {};
  const code = places.flatMap((place) =>
    (place.route === "client" ? codeOfClient : codeOfRun)(
      place,
      place.totalMs ? `timeout: { totalMs: ${place.totalMs} }, ` : "",
    ),
  );
  const files = {
    "plan.json": { calls, limits, minutes: 8 },
    "node_modules/openai/package.json": { type: "module", main: "index.js" },
    "node_modules/openai/index.js": 'export { OpenAI as default } from "../../world.js";',
    "world.js": WORLD,
    "played.js":
      'import * as app from "./app.js";\nimport { play } from "./world.js";\nexport default await play(app);\n',
    "main.js": 'import played from "./played.js";\nconsole.log(JSON.stringify(played));\n',
    "llm-policy.js": `import { policy } from "llm-recourse";
import { clock, random } from "./world.js";

export const llm = policy({ clock, random, timeout: { attemptMs: 120_000 } });
export const other = policy({ ${pick(['name: "other", ', ""])}clock, random, timeout: { attemptMs: 120_000 } });
`,
    "app.js": `import OpenAI from "openai";
import { protectedFetch } from "llm-recourse";
import { llm, other } from "./llm-policy.js";
import { send } from "./world.js";

${HOSTS.map((host, index) => `const client${index} = new OpenAI({ baseURL: "http://${host}/v1", apiKey: "fake" });`).join("\n")}
const validate = (reply) => JSON.parse(reply.choices[0].message.content);
const spare = (client, messages) => client.chat.completions.create({ model: "spare", messages });
const post = (model, content) => ({ method: "POST", body: JSON.stringify({ model, messages: [{ role: "user", content }] }) });

${code.join("\n")}
`,
  };
  return { files, calls };
}
