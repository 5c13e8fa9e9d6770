// What the stand-in vendors have in common when they check a request.

export class Refusal extends Error {
  constructor(message, { status = 400, code = null } = {}) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export function need(condition, message, more?) {
  if (!condition) throw new Refusal(message, more);
}

/** `known` is a list of names with white space between them. */
export function onlyFields(object, known, messageFor) {
  const names = known.split(/\s+/);
  for (const name of Object.keys(object ?? {})) need(names.includes(name), messageFor(name));
}

/** A schema and every schema inside it. */
export function schemasIn(schema) {
  if (!schema || typeof schema !== "object") return [];
  const { properties = {}, $defs = {}, items, anyOf = [], oneOf = [], allOf = [] } = schema;
  const inner = [...Object.values(properties), ...Object.values($defs), items, ...anyOf, ...oneOf, ...allOf];
  return [schema, ...inner.flatMap(schemasIn)];
}

/** Gemini's `OBJECT` and `STRING` are not JSON Schema. */
export const isJsonSchema = (schema) =>
  schemasIn(schema).every(({ type = [] }) =>
    [type].flat().every((name) => /^(object|array|string|number|integer|boolean|null)$/.test(name)),
  );

export const isClosed = (schema) =>
  schemasIn(schema).every((one) => one.type !== "object" || one.additionalProperties === false);

/** Joins `{ role, text | file | call | result }` parts into turns, one for each change of role. */
export function turnsOf(parts) {
  const turns = [];
  for (const { role, text = "", file, call, result } of parts) {
    if (turns.at(-1)?.role !== role) turns.push({ role, text: "", files: [], calls: [], results: [] });
    const turn = turns.at(-1);
    turn.text += text;
    if (file) turn.files.push(file);
    if (call) turn.calls.push(call);
    if (result) turn.results.push(result);
  }
  return turns;
}

/** Each call must have one result in the next turn, and each result a call in the turn before. */
export function needPairs(turns, { noResult, noCall }) {
  turns.forEach(({ calls, results }, index) => {
    const count = (list = [], id) => list.filter((other) => other.id === id).length;
    for (const { id } of calls) need(count(turns[index + 1]?.results, id) === 1, noResult(id));
    for (const { id } of results) need(count(turns[index - 1]?.calls, id) === 1, noCall(id));
  });
}

/** The three pieces in which a stream delivers a text. */
export const piecesOf = (text) =>
  text.match(new RegExp(`[^]{1,${Math.ceil(text.length / 3) || 1}}`, "gu")) ?? [];
