import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import recourse from "llm-recourse/eslint-plugin";
import ts from "typescript-eslint";

const ONE_WAY = "Imports go one way. See docs/contributing.md.";

const forbid = (...group) => ({
  "no-restricted-imports": ["error", { patterns: [{ group, message: ONE_WAY }] }],
});

/** As `forbid`, and the plugin, the log reader and the drill may be used only through their entries. */
const throughEntries = (...group) => ({
  "no-restricted-imports": [
    "error",
    {
      patterns: [
        { group, message: ONE_WAY },
        {
          regex: "(^|/)eslint-plugin(/(?!standalone/index\\.js$)|$)",
          message: "Use the plugin through eslint-plugin/standalone/index.ts.",
        },
        { regex: "\\.\\./report/(?!index\\.js$)", message: "Use report/ through report/index.ts." },
        { regex: "\\.\\./drill/(?!index\\.js$)", message: "Use drill/ through drill/index.ts." },
      ],
    },
  ],
});

/** The runtime's parts, from the bottom up. None may import one that comes after it. */
const RUNTIME_LAYERS = [
  "classify/**",
  "log/**",
  "limits/**",
  "health/**",
  "fleet/**",
  "settings.*",
  "run/**",
  "stream/**",
  "policy.*",
  "wire/**",
  "adapters/**",
];
const FRONT_ENDS = ["**/extension/**", "**/cli/**"];
const ABOVE_REPORT = ["**/drill/**", ...FRONT_ENDS];
const ABOVE_RUNTIME = ["**/eslint-plugin/**", "**/report/**", ...ABOVE_REPORT];
/** `standalone/` loads ESLint and TypeScript, which the plugin itself must not bundle. */
const ABOVE_PLUGIN = ["**/standalone/**", "**/report/**", ...ABOVE_REPORT];
/** The parts of the plugin's analysis, from the bottom up. */
const ANALYSIS_LAYERS = ["files", "values", "calls", "work", "paths", "retries", "protection", "misuse"];
const ABOVE_ANALYSIS = ["**/fixes/**", "**/rules/**", ...ABOVE_PLUGIN];

const NO_CP_SYNC = {
  selector: "Identifier[name=cpSync]",
  message: "Use fs.promises.cp. On Windows, cpSync is reported to crash Node 22 under a name such as José.",
};

export default defineConfig(
  globalIgnores(["**/dist", "**/.cache", "**/.next", "**/next-env.d.ts", "release"]),
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: {
      globals: { process: "readonly", console: "readonly", fetch: "readonly", URL: "readonly" },
    },
  },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  // The examples and fixtures are fragile on purpose, and tests make bare calls to compare with.
  {
    files: ["{runtime,eslint-plugin,report,drill,cli,extension,scripts}/**/*.ts"],
    extends: [recourse.configs.strict],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  { files: ["runtime/**"], rules: forbid(...ABOVE_RUNTIME) },
  RUNTIME_LAYERS.map((layer, index) => ({
    files: [`runtime/${layer}`],
    rules: forbid(...RUNTIME_LAYERS.slice(index + 1).map((above) => `**/${above}`), ...ABOVE_RUNTIME),
  })),
  { files: ["eslint-plugin/**"], rules: forbid(...ABOVE_PLUGIN) },
  { files: ["eslint-plugin/standalone/**"], rules: forbid("**/report/**", ...ABOVE_REPORT) },
  { files: ["report/**"], rules: forbid("**/eslint-plugin/**", ...ABOVE_REPORT) },
  { files: ["drill/**"], rules: throughEntries(...FRONT_ENDS) },
  { files: ["extension/**"], rules: throughEntries("**/cli/**") },
  { files: ["{cli,scripts}/**"], rules: throughEntries("**/extension/**") },
  ANALYSIS_LAYERS.map((layer, index) => ({
    files: [`eslint-plugin/analysis/${layer}/**`],
    rules: forbid(...ANALYSIS_LAYERS.slice(index + 1).map((above) => `../${above}/**`), ...ABOVE_ANALYSIS),
  })),
  {
    files: ["{runtime,report,drill,cli,extension}/**"],
    rules: { "no-restricted-syntax": ["error", NO_CP_SYNC] },
  },
  // What differs between SDKs is a field of their tables.
  {
    files: ["eslint-plugin/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        NO_CP_SYNC,
        {
          selector: "BinaryExpression[operator=/==/]:matches([left.name=sdk], [left.property.name=sdk])",
          message: "Add a field to the SDK's table instead. See docs/contributing.md.",
        },
      ],
    },
  },
);
