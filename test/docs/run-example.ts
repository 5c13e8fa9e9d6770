import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

/** The default providers read their address when their package loads, so each example gets new ones. */
const FRESH_PROVIDERS = {
  name: "fresh providers",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@ai-sdk\/(openai|anthropic)$/ }, ({ path: name, namespace }) =>
      namespace === "fresh" ? { path: name, external: true } : { path: name, namespace: "fresh" },
    );
    onLoad({ filter: /./, namespace: "fresh" }, ({ path: name }) => {
      const create = name.endsWith("openai") ? "createOpenAI" : "createAnthropic";
      return {
        contents: `import { ${create} } from "${name}"; export { ${create} };
          export const ${path.basename(name)} = ${create}();`,
      };
    });
  },
};

/** What points every SDK at the stand-in at `url`. */
export const vendorsAt = (url) => ({
  OPENAI_BASE_URL: url,
  ANTHROPIC_BASE_URL: url,
  GOOGLE_GEMINI_BASE_URL: url,
  SECOND_URL: `${url}/second`,
  OPENAI_API_KEY: "fake",
  ANTHROPIC_API_KEY: "fake",
  GEMINI_API_KEY: "fake",
  SECOND_KEY: "fake",
});

/** Runs a file of a scratch app once, in this process, with `env` set meanwhile, and gives the lines that it logs. */
export async function runExample(folder, file, env) {
  const outfile = path.join(folder, `${file}.mjs`);
  await build({
    absWorkingDir: folder,
    entryPoints: [file],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    plugins: [FRESH_PROVIDERS],
    banner: { js: 'export const printed = [], console = { log: (...all) => printed.push(all.join(" ")) };' },
  });
  Object.assign(process.env, env);
  try {
    return (await import(pathToFileURL(outfile).href)).printed;
  } finally {
    for (const name of Object.keys(env)) delete process.env[name];
  }
}
