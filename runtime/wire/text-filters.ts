// What a request asked of an answer's text, where the model that gives it cannot be asked the same.
import { type Loose, parseJson } from "../shape.js";

export interface TextFilter {
  /** Takes more text, and gives what may be delivered now. */
  push(text: string): string;
  /** Gives what it has held back. */
  flush(): string;
  /** The stop sequence that has ended the answer. */
  readonly stoppedAt?: string;
}

/** Ends the text before the first stop sequence. Some models take none. */
export class StopSequences implements TextFilter {
  stoppedAt: string | undefined;
  #held = "";

  constructor(readonly sequences: readonly string[]) {}

  push(more: string): string {
    const text = this.flush() + more;
    const [first] = this.sequences
      .map((sequence) => ({ sequence, at: sequence ? text.indexOf(sequence) : -1 }))
      .filter(({ at }) => at >= 0)
      // The first to be complete, so that the result does not depend on how the text is split.
      .sort((a, b) => a.at + a.sequence.length - b.at - b.sequence.length || a.at - b.at);
    this.stoppedAt = first?.sequence;
    if (first) return text.slice(0, first.at);

    let end = Math.max(0, text.length - Math.max(0, ...this.sequences.map(({ length }) => length)));
    while (end < text.length && !this.sequences.some((sequence) => sequence.startsWith(text.slice(end))))
      end++;
    this.#held = text.slice(end);
    return text.slice(0, end);
  }

  flush(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}

/** Most APIs want an object at the top of a schema, so any other is asked for as the `value` of one. */
export function wrappedSchema(schema: Loose): Loose {
  // References follow the schema down, but for those to definitions, which stay at the top.
  const text = JSON.stringify(schema).replace(
    /"\$ref":"#(?="|\/(?!\$defs|definitions))/g,
    "$&/properties/value",
  );
  const { $schema, $defs, definitions, ...value } = JSON.parse(text);
  const wrapper = { type: "object", properties: { value }, required: ["value"], additionalProperties: false };
  return { $schema, $defs, definitions, ...wrapper };
}

/** Gives that value, once it has all come. */
export class Unwrapped implements TextFilter {
  #held = "";

  push(text: string): string {
    this.#held += text;
    return "";
  }

  flush(): string {
    const text = this.#held;
    this.#held = "";
    const { value } = (parseJson(text) ?? {}) as Loose;
    return value === undefined ? text.replace(/^\s*{\s*("value"\s*:\s*)?/, "") : JSON.stringify(value);
  }
}
