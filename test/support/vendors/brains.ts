// A brain decides what a stand-in vendor says, whatever its API. It gets
//   { model, system, turns, tools, toolChoice, schema, maxTokens, isStream }
// where a turn is { role, text, files, calls, results }, and gives { text, calls, isCut }.

export const says =
  (text, more = {}) =>
  () => ({ text, ...more });

/** Some providers ask for JSON by forcing a tool that has the schema. */
export const schemaAskedFor = ({ schema, tools, toolChoice = "auto" }) =>
  schema ?? (toolChoice === "auto" ? undefined : tools[0]?.schema);

export const saysJson = (value) => (asked) => {
  if (!schemaAskedFor(asked)) return { text: "Nobody gave me a schema." };
  return asked.schema
    ? { text: JSON.stringify(value) }
    : { calls: [{ name: asked.tools[0].name, input: value }] };
};

/** Every call of the conversation, with the `output` of its result. */
export const callsIn = ({ turns }) =>
  turns.flatMap(({ calls }, index) =>
    calls.map((call) => ({
      ...call,
      output: turns[index + 1].results.find(({ id }) => id === call.id).output,
    })),
  );

/** How many rounds of tool calls the conversation holds. */
export const stepOf = ({ turns }) => turns.filter(({ calls }) => calls.length).length;

/** Makes each round's calls in parallel, and then says what `conclude` makes of the results. */
export const callsTools = (rounds, conclude) => (asked) => {
  const calls = rounds[stepOf(asked)];
  return calls ? { calls } : { text: conclude(callsIn(asked)) };
};
