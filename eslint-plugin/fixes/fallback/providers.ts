import { dependenciesOf, findVersion } from "../../analysis/files/manifests.js";

/** The vendors whose AI SDK provider can be written into a policy, each with the variable that holds its key. */
export const PROVIDER_KEYS = {
  openai: "OPENAI_API_KEY",
  anthropic: "ANTHROPIC_API_KEY",
  google: "GOOGLE_GENERATIVE_AI_API_KEY",
} as const;

export interface Fallback {
  provider: keyof typeof PROVIDER_KEYS;
  model: string;
}

/** Reads `<provider>:<model>`. Absent if it is not that. */
export function parseFallback(text: string): Fallback | undefined {
  const [, provider = "", model] = /^(\w+):(\w[\w.:/@-]*)$/.exec(text) ?? [];
  return model && Object.hasOwn(PROVIDER_KEYS, provider) ? ({ provider, model } as Fallback) : undefined;
}

/** The name by which `file` is to import the provider, and what its package has to install for that. */
export function providerPackage(file: string, { provider }: Fallback): { name: string; install: string[] } {
  const majorOf = (name: string): number => parseInt(findVersion(file, name) ?? "");
  const usual = `@ai-sdk/${provider}`;
  // Release 3 serves CommonJS and Node 18 too. Beside the AI SDK, one of its own generation shares its packages.
  const major = majorOf("ai") >= 5 ? majorOf("ai") - 3 : 3;
  // One for AI SDK 4 has to stay, and cannot be a fallback.
  const name = majorOf(usual) < 2 ? `${provider}-fallback` : usual;
  const own = name === usual ? `${usual}@${major}` : `${name}@npm:${usual}@${major}`;
  const isListed = (other: string): boolean => dependenciesOf(file).includes(other);
  return { name, install: isListed(name) ? [] : [own, ...(isListed("zod") ? [] : ["zod"])] };
}
