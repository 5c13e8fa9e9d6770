import { AUTOFIX, edit, placeOf, testRule } from "../../support/rule-tester.js";

const WRAP = "Wrap the call in a retry policy";
const CLIENT = "Protect every call of this client with protectedFetch";
const file = (body, { ours = "", options = "" } = {}) => `import OpenAI from "openai";
${ours && `import { ${ours} } from "llm-recourse";\n\nconst llm = policy();\n`}
const openai = new OpenAI(${options});

export async function embed(job) {
  ${body}
}
`;
const withFetch = (body) =>
  file(body, {
    ours: "policy, protectedFetch",
    options: '{ fetch: protectedFetch(llm, { name: "openai" }) }',
  });

const BARE = 'return openai.embeddings.create({ model: "m", input: job.text });';
const wrapped = (options, client) =>
  file(
    `const request = { model: "m", input: job.text } satisfies Parameters<typeof openai.embeddings.create>[0];
  return llm.run(
    ({ signal }) => openai.embeddings.create(request, { ${options} }),
    { name: "embed", target: [openai, request.model] }
  );`,
    { ours: "policy", options: client },
  );
const WRAPPED = wrapped("signal, maxRetries: 0");
const OFF = "{ maxRetries: 0 }";
const TOOLS = "return openai.chat.completions.runTools(job);";
const RACED = "return Promise.race([openai.embeddings.create(job), job.late]);";

testRule("no-unprotected-call", {
  valid: [
    { name: "a run", code: WRAPPED },
    { name: "a protected client", code: withFetch(BARE) },
    { name: "retries that the author chose", code: file(BARE, { options: "{ maxRetries: 5 }" }) },
  ],
  invalid: [
    {
      name: "a bare call",
      code: file(BARE),
      options: AUTOFIX,
      output: withFetch(BARE),
      errors: [
        {
          messageId: "unprotected",
          ...placeOf(file(BARE), "openai.embeddings.create"),
          suggestions: [edit(CLIENT, withFetch(BARE)), edit(WRAP, WRAPPED)],
        },
      ],
    },
    {
      name: "a client with its retries off",
      code: file(BARE, { options: OFF }),
      output: null,
      errors: [
        {
          messageId: "retriesOff",
          line: 6,
          suggestions: [
            edit(
              CLIENT,
              file(BARE, {
                ours: "policy, protectedFetch",
                options: '{ maxRetries: 0, fetch: protectedFetch(llm, { name: "openai" }) }',
              }),
            ),
            edit(WRAP, wrapped("signal", OFF)),
          ],
        },
      ],
    },
    {
      name: "a call that runs tools",
      code: file(TOOLS),
      options: AUTOFIX,
      output: withFetch(TOOLS),
      errors: [
        {
          messageId: "unprotected",
          ...placeOf(file(TOOLS), "openai.chat.completions.runTools"),
          suggestions: [edit(CLIENT, withFetch(TOOLS))],
        },
      ],
    },
    {
      name: "a call in a race, which is not to be wrapped",
      code: file(RACED),
      options: AUTOFIX,
      output: withFetch(RACED),
      errors: [
        { message: /^(?!.*Wrap it)/, line: 6, column: 24, suggestions: [edit(CLIENT, withFetch(RACED))] },
      ],
    },
    {
      name: "a call in a race, which is sent once",
      code: file(RACED, { options: OFF }),
      options: AUTOFIX,
      output: null,
      errors: [
        { message: /No edit is offered, because it is in a race/, line: 6, column: 24, suggestions: [] },
      ],
    },
  ],
});
