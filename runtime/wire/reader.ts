import { isObject, type Loose, parseJson } from "../shape.js";
import type { CallPart, Content, Message, Part, ResultPart, Tool, ToolOutput } from "./form.js";

/** What is to become of an object's fields, named with spaces between. Any other is refused. */
export interface Classes {
  carried?: string;
  dropped?: string;
  /** Values that ask for nothing, of fields that are otherwise refused. */
  usual?: Loose;
}

/** A refused name goes into the log, so it has to look like one of an API's. */
const NAME = /^[a-z_$][\w$]{0,39}$/i;
const DATA_URL = /^data:([^;,]+)(?:;[^;,]+)*;base64,/;
const CARRIED_FILE = /^(image\/|application\/pdf$)/;
const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

const isAbsent = (value: unknown): boolean => value == null || (Array.isArray(value) && !value.length);
const isCall = ({ type }: Part): boolean => type === "tool-call";

/** Some providers need the exact type of an image that they are to fetch. */
function imageTypeOf({ pathname }: URL): string {
  const extension = IMAGE_NAME.exec(pathname)?.[1]!.toLowerCase();
  return `image/${extension?.replace("jpg", "jpeg") ?? "*"}`;
}

/** Gathers one request's conversation, and the fields of it that cannot be carried over to another API. */
export class Reader {
  readonly prompt: Message[] = [];
  /** Paths with no indexes, such as `messages.content.input_audio`. */
  readonly refused: Set<string> = new Set();
  readonly #unanswered: CallPart[] = [];

  /** Gives no parts, for the convenience of `flatMap`. */
  refuse(path: string, name: unknown): [] {
    const shown = typeof name === "string" && NAME.test(name) ? name : "unknown";
    this.refused.add(path ? `${path}.${shown}` : shown);
    return [];
  }

  /** The object's carried fields, less those that are `null` or an empty list. */
  fields(
    object: Loose | undefined,
    path: string,
    { carried = "", dropped = "", usual = {} }: Classes,
  ): Loose {
    const [carriedNames, droppedNames] = [carried.split(" "), dropped.split(" ")];
    const kept: Loose = {};
    for (const [name, value] of Object.entries(object ?? {})) {
      if (isAbsent(value)) continue;
      if (carriedNames.includes(name)) kept[name] = value;
      else if (!droppedNames.includes(name) && JSON.stringify(value) !== JSON.stringify(usual[name]))
        this.refuse(path, name);
    }
    return kept;
  }

  /** Blank text is left out, since Anthropic refuses it. */
  add(role: unknown, given: Part[], path: string): void {
    const parts = given.filter((part) => part.type !== "text" || part.text.trim());
    const last = this.prompt.at(-1);
    if (!parts.length) return;
    if (role !== "user" && parts.some(({ type }) => type === "file")) this.refuse(path, "file");
    else if (role === "system" || role === "developer")
      this.prompt.push({ role: "system", content: this.#textOf(parts) });
    else if (role !== "user" && role !== "assistant" && role !== "tool") this.refuse(path, "role");
    // One turn's calls go in one message, and so do their results.
    else if (last?.role === role && (role === "tool" || [...last.content, ...parts].some(isCall)))
      last.content.push(...parts);
    else this.prompt.push({ role, content: parts });
  }

  /** A turn in which results stand beside the user's own words. */
  addTurn(role: unknown, parts: Part[], path: string): void {
    const isResult = ({ type }: Part): boolean => type === "tool-result";
    const others = parts.filter((part) => !isResult(part));
    this.add("tool", parts.filter(isResult), path);
    this.add(role, others, path);
  }

  /** `args` is an object or its JSON. What a model once wrote wrongly is kept, in a form that every API takes. */
  call(id: string | undefined, toolName: string, args: unknown): CallPart {
    const parsed = typeof args === "string" ? parseJson(args || "{}") : (args ?? {});
    const input = isObject(parsed) && !Array.isArray(parsed) ? parsed : { arguments: args };
    const call: CallPart = { type: "tool-call", toolCallId: id ?? "", toolName, input };
    this.#unanswered.push(call);
    return call;
  }

  /** The result of the first open call with that id or, if there is none, of that `name`. */
  result({ id = "", name }: Loose, output: ToolOutput, path: string): ResultPart[] {
    const calls = this.#unanswered;
    const call = calls.find((each) => each.toolCallId === id) ?? calls.find((each) => each.toolName === name);
    if (!call) return this.refuse(path, "result_without_call");
    calls.splice(calls.indexOf(call), 1);
    return [{ type: "tool-result", toolCallId: call.toolCallId, toolName: call.toolName, output }];
  }

  output(parts: Content[], path: string, isError?: boolean): ToolOutput {
    if (parts.every(({ type }) => type === "text"))
      return { type: isError ? "error-text" : "text", value: this.#textOf(parts) };
    if (isError) this.refuse(path, "is_error");
    const value = parts.flatMap((part): Extract<ToolOutput, { type: "content" }>["value"] => {
      if (part.type === "text") return part.text ? [part] : [];
      const { data } = part;
      return typeof data === "string" ? [{ ...part, type: "media", data }] : this.refuse(path, "url");
    });
    return { type: "content", value };
  }

  /** An image or a PDF, from base64, a data URL or a web address. `mediaType` may be `image/*`. */
  file(source: string | undefined, mediaType: string, path: string, filename?: string): Content[] {
    if (typeof source !== "string") return this.refuse(path, "data");
    const [prefix, statedType = mediaType] = DATA_URL.exec(source.slice(0, 200)) ?? [];
    if (!CARRIED_FILE.test(statedType)) return this.refuse(path, statedType.split("/")[0]);
    const file = { type: "file", mediaType: statedType, ...(filename && { filename }) } as const;
    if (prefix || !source.slice(0, 20).includes(":"))
      return [{ ...file, data: source.slice(prefix?.length) }];
    if (!/^https?:/i.test(source) || !URL.canParse(source)) return this.refuse(path, "url");
    const data = new URL(source);
    return [{ ...file, data, mediaType: mediaType === "image/*" ? imageTypeOf(data) : mediaType }];
  }

  #textOf(parts: Part[]): string {
    return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  }
}

export function textPart(text: unknown): Content[] {
  return [{ type: "text", text: String(text ?? "") }];
}

/** A message's content: a string, or a list of parts that `read` knows. */
export function partsIn<P>(content: unknown, read: (part: Loose) => P[]): (P | Content)[] {
  return typeof content === "string" ? textPart(content) : ((content ?? []) as Loose[]).flatMap(read);
}

/** Some APIs want a schema for a tool that takes nothing. */
export function toolOf({ name, description, strict }: Loose, schema: Loose | undefined): Tool {
  const inputSchema = { type: "object", properties: {}, ...schema };
  return { type: "function", name, description, inputSchema, strict };
}
