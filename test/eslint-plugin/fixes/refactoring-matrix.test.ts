// Each refactoring against each kind of call: where it is offered, it compiles and does what its title says.
import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { isRun } from "../../../eslint-plugin/analysis/retries/policies.js";
import { Draft } from "../../../eslint-plugin/fixes/draft.js";
import { applyEdits, attempt, isOffer, TAB_STOP } from "../../../eslint-plugin/fixes/edit.js";
import {
  addDegradedResult,
  addFallbackModels,
  addRepair,
} from "../../../eslint-plugin/fixes/refactors/index.js";
import { runSiteOf } from "../../../eslint-plugin/fixes/refactors/run-site.js";
import { lint, refactorings } from "../../../eslint-plugin/standalone/index.js";
import { analyseText } from "../../../eslint-plugin/standalone/linter.js";
import { answer, failure, startProvider } from "../../support/fake-provider.js";
import { scratchApp } from "../../support/files.js";
import { typeErrors } from "../../support/type-check.js";
import { CALLS } from "./refactoring-calls.js";

const ALL = "models prompt adapt cache degrade breaker";
/** `repair` is offered only by advice, and so only on a run. */
const OFFERED = {
  "whole, bare": ALL,
  "whole, in run": `${ALL} repair`,
  "whole, in run with one model": `${ALL} repair`,
  "whole, in run with one model that it ignores": "prompt adapt cache degrade breaker repair",
  "whole, Anthropic, bare": ALL,
  "whole, AI SDK, bare": ALL,
  "whole, AI SDK, in run": `${ALL} repair`,
  "streamed, bare": ALL,
  "streamed, bare and handed on": "models prompt adapt breaker",
  "streamed, in run": "models prompt adapt breaker",
  "streamed, in run through a helper": "breaker",
  "streamed, read in run": `${ALL} repair`,
  "streamed, in stream": ALL,
  "streamed, Anthropic, bare": ALL,
  "streamed, Anthropic's helper, in stream": ALL,
  "streamed, AI SDK, bare": "",
  "streamed, AI SDK, in stream": ALL,
  "streamed, with a named request, in run": "models prompt adapt breaker",
  "fetch, bare": "degrade breaker",
  "fetch, in run": "models prompt adapt degrade breaker",
  "fetch, read in run": `${ALL} repair`,
  "axios, in run": `${ALL} repair`,
  "embedding, bare": "cache degrade breaker",
  "embedding, in run": "cache degrade breaker",
  "embedding, in run with one model": "cache degrade breaker",
  "embedding, in run through a helper": "cache degrade breaker",
  "embedding, AI SDK, bare": "cache degrade breaker",
  "embedding, fetch, in run": "degrade breaker",
  "moderation, bare": "models cache degrade breaker",
  "protected client, bare": "",
  "protected client, in run": `${ALL} repair`,
  "protected client, in stream": ALL,
  "middleware, bare": "",
  "middleware, in run": "prompt adapt cache degrade breaker repair",
  "middleware round a model's id, in run": `${ALL} repair`,
  "middleware by wrapLanguageModel, in run": "prompt adapt cache degrade breaker repair",
};

const COLUMNS = {
  "Add fallback models": "models",
  "Add a fallback prompt": "prompt",
  "Add adaptive retry": "adapt",
  "Add a cache fallback": "cache",
  "Add a degraded result": "degrade",
  "Add breaker settings": "breaker",
};
const ORDER = [...Object.values(COLUMNS), "repair"];
const FOR_ADVICE = { models: addFallbackModels, degrade: addDegradedResult, repair: addRepair };

const requestFor = (text) => ({ text, file: "/project/a.ts", cwd: "/project" });

/** The edited code, by column, for what the menu offers at `HERE`. */
function inMenu(code) {
  const text = code.replace("HERE", "");
  const offers = refactorings({ ...requestFor(text), offset: code.indexOf("HERE") + 1 });
  return Object.fromEntries(
    offers.map(({ title, edits }) => [COLUMNS[title.replace(/ \(check .*/, "")], applyEdits(text, edits)]),
  );
}

/** The same for the edits that advice makes. Absent if there is no run. */
function byAdvice(code) {
  const text = code.replace("HERE", "");
  const analysis = analyseText(requestFor(text));
  const run = analysis.project.file.calls.find((call) => isRun(analysis.project, call));
  if (!run) return undefined;
  const cells = Object.entries(FOR_ADVICE).flatMap(([column, refactor]) => {
    const outcome = attempt(() => {
      const draft = new Draft(analysis, run);
      refactor(draft, runSiteOf(analysis, run));
      return draft.offer(column);
    });
    return isOffer(outcome) ? [[column, applyEdits(text, outcome.edits)]] : [];
  });
  return Object.fromEntries(cells);
}

function filledIn(code, column, standIn) {
  const typed = {
    "fallback-model": "small",
    "A shorter prompt": "Be brief",
    "throw failure.error": `return ${standIn}`,
    5: "1",
  };
  const text = code
    .split(TAB_STOP)
    .map((part, index) => (index % 2 ? (typed[part] ?? part) : part))
    .join("");
  // Advice to repair comes from a run that has rejected answers.
  const checked = `let answers = 0;\n${text.replace("adapt:", "validate: () => answers++ > 0, adapt:")}`;
  return `${column === "repair" ? checked : text}export { llm };\n`;
}

const TOO_LONG = failure(400, { code: "context_length_exceeded", message: "prompt is too long" });
const OUTAGE = failure(503, { headers: { "retry-after-ms": "1" } });

/** What each title promises. `serve` sets the provider's replies, and gives the requests that it gets from then on. */
const PROMISES = {
  async models({ ask }, serve) {
    const sent = serve(({ json }) => (json.model === "large" ? failure(404) : answer()));
    assert.deepEqual([await ask("Help"), sent.map(({ json }) => json.model)], ["hello", ["large", "small"]]);
  },
  async prompt({ ask }, serve) {
    const sent = serve(({ text }) => (text.includes("Help") ? failure(400) : answer()));
    assert.equal(await ask("Help"), "hello");
    assert.deepEqual(
      sent.map(({ text, json }) => [json.model, text.includes("Be brief")]),
      [
        ["large", false],
        ["large", true],
      ],
    );
  },
  async adapt({ ask }, serve) {
    const sent = serve(({ text }) => (text.includes("An old question") ? TOO_LONG : answer()));
    assert.deepEqual(
      [await ask("Help"), sent.map(({ text }) => text.includes("Help"))],
      ["hello", [true, true]],
    );
  },
  async cache({ ask }, serve) {
    serve(() => answer());
    await ask("Help");
    const sent = serve(() => failure(400));
    assert.deepEqual([await ask("Help"), sent.length], ["hello", 1]);
    await assert.rejects(
      ask("Another question"),
      (error) => (error.status ?? error.statusCode ?? error.cause?.status) === 400,
    );
  },
  async degrade({ ask }, serve) {
    serve(() => answer());
    assert.equal(await ask("Help"), "hello");
    serve(() => failure(400));
    assert.equal(await ask("Help"), "later");
  },
  async breaker({ ask, llm }, serve) {
    serve(() => OUTAGE);
    await assert.rejects(ask("Help"));
    assert.deepEqual([...new Set(llm.health().map(({ state }) => state))], ["open"]);
  },
  async repair({ ask }, serve) {
    const sent = serve(() => answer(sent.length > 1 ? "hello" : "A mistake"));
    assert.equal(await ask("Help"), "hello");
    assert.match(sent[1].text, /A mistake.*That answer was rejected/);
  },
};

describe("each refactoring on each kind of call", function () {
  this.timeout(120_000);
  const [offered, files] = [{}, {}];
  const fileOf = (row, column) => `${row} ${column}.ts`.replaceAll(/[ ,']+/g, "-");
  let provider, folder, reply;

  function serve(script) {
    const sent = [];
    reply = (request) => (sent.push(request), script(request));
    return sent;
  }

  before(async () => {
    provider = await startProvider((request) => reply(request));
    for (const [row, call] of Object.entries(CALLS)) {
      const code = call.code.replaceAll("BASE", provider.url);
      const [menu, advice] = [inMenu(code), byAdvice(code)];
      offered[row] = { menu, advice, cells: { ...menu, ...(advice?.repair && { repair: advice.repair }) } };
      for (const [column, edited] of Object.entries(offered[row].cells))
        files[fileOf(row, column)] = filledIn(edited, column, call.standIn);
    }
    folder = scratchApp(files);
  });
  after(() => provider.close());

  it("is offered only where it can work", () => {
    const rows = Object.entries(offered).map(([row, { cells }]) => [
      row,
      ORDER.filter((column) => cells[column]).join(" "),
    ]);
    assert.deepEqual(Object.fromEntries(rows), OFFERED);
  });

  it("is the same edit, or the same refusal, when advice asks for it", () => {
    for (const [row, { menu, advice = menu }] of Object.entries(offered))
      assert.deepEqual([advice.models, advice.degrade], [menu.models, menu.degrade], row);
  });

  it("compiles once it is filled in", () => {
    assert.deepEqual(typeErrors(folder, Object.keys(files)), []);
  });

  for (const [row, columns] of Object.entries(OFFERED))
    for (const column of columns.split(" ").filter(Boolean))
      it(`works: ${column} on ${row}`, async () => {
        const app = await import(pathToFileURL(path.join(folder, fileOf(row, column))).href);
        await PROMISES[column](app, serve);
      });

  it("gives a stream no handler for a flaw that shows only in a whole answer", () => {
    const handlersIn = (row) => offered[row].cells.adapt.match(/token_limit|incomplete_output|format(?=:)/g);
    assert.deepEqual(["whole, in run", "streamed, in run", "streamed, in stream"].map(handlersIn), [
      ["token_limit", "incomplete_output", "format"],
      ["token_limit"],
      ["token_limit"],
    ]);
  });

  it("tells a stream, an embedding and a body that is read in other spellings", () => {
    const head = `import { policy } from "llm-recourse";
      import { BedrockRuntimeClient, ConverseStreamCommand, InvokeModelCommand } from "@aws-sdk/client-bedrock-runtime";
      import { GoogleGenAI } from "@google/genai";
      const llm = policy(), aws = new BedrockRuntimeClient({}), google = new GoogleGenAI({});
      const command = new ConverseStreamCommand({ modelId: "m" });`;
    const post = 'fetch(`${url}/v1/chat/completions`, { method: "POST", body })';
    for (const [call, columns] of [
      ["aws.send(command)", "breaker"],
      [
        'aws.send(new InvokeModelCommand({ modelId: "amazon.titan-embed-text-v2:0", body }))',
        "cache degrade breaker",
      ],
      ['google.models.generateContentStream({ model: "m", contents: body })', "models prompt adapt breaker"],
      ['google.interactions.create({ model: "m", input: body })', "models prompt cache degrade breaker"],
      [`${post}.then((response) => response.json())`, "cache degrade breaker"],
      [`${post}.then((response) => response)`, "degrade breaker"],
    ]) {
      const menu = inMenu(`${head}\nexport const ask = (url, body) => HEREllm.run(() => ${call});`);
      assert.equal(Object.keys(menu).join(" "), columns, call);
    }
  });

  it("leaves out what a type argument, a later spread or a caller's schema would defeat", () => {
    const head = `import { policy } from "llm-recourse";
      import OpenAI from "openai";
      import { generateObject } from "ai";
      const llm = policy(), client = new OpenAI(), fixed = {};`;
    const create = (fields) => `(() => client.chat.completions.create({ ${fields} }))`;
    for (const [run, columns] of [
      [`llm.run<Reply>${create('model: "m", messages')}`, "prompt cache degrade breaker"],
      [`llm.run${create('model: "m", messages, ...given')}`, "cache degrade breaker"],
      [`llm.run${create('...given, model: "m", messages')}`, "models prompt adapt cache degrade breaker"],
      ["llm.run(() => generateObject({ model, schema: given, messages }))", "prompt adapt degrade breaker"],
      [
        "llm.run(() => generateObject({ model, schema: fixed, messages }))",
        "prompt adapt cache degrade breaker",
      ],
    ]) {
      const menu = inMenu(`${head}\nexport const ask = (messages, given) => HERE${run};`);
      assert.equal(Object.keys(menu).join(" "), columns, run);
    }
  });

  describe("on a policy that other files share", () => {
    const shared = (options) =>
      `import { policy } from "llm-recourse";\nconst base = { breaker: false } as const;\nexport const llm = HEREpolicy(${options});\n`;

    it("adds breaker settings, at a spot where the editor asks", () => {
      const code = shared('{ name: "app" }');
      const { spots } = lint(requestFor(code.replace("HERE", "")));
      assert.deepEqual(
        spots.map((spot) => code.replace("HERE", "").slice(...spot)),
        ['policy({ name: "app" })'],
      );
      const { breaker, ...others } = inMenu(code);
      assert.deepEqual(
        [breaker.replaceAll(TAB_STOP, ""), others],
        [shared('{ name: "app", breaker: { threshold: 5, resetAfterMs: 30_000 } }').replace("HERE", ""), {}],
      );
    });

    it("leaves one that has them, and another package's function of that name", () => {
      const others = ["{ breaker: { threshold: 2 } }", "base", "{ ...base }"].map(shared);
      for (const code of [...others, shared("").replace("llm-recourse", "other")])
        assert.deepEqual(inMenu(code), {}, code);
    });
  });
});
