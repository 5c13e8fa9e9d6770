import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import recourse from "llm-recourse/eslint-plugin";
import ts from "typescript-eslint";

const forbid = (...group) => ({
  "no-restricted-imports": [
    "error",
    { patterns: [{ group, message: "Imports go one way: extension -> eslint-plugin -> runtime." }] },
  ],
});

export default defineConfig(
  globalIgnores(["**/dist", "**/.cache", "release"]),
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { process: "readonly", console: "readonly", fetch: "readonly" } } },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  // The examples and fixtures are fragile on purpose, and tests make bare calls to compare with.
  {
    files: ["{runtime,eslint-plugin,extension,scripts}/**/*.ts"],
    extends: [recourse.configs.strict],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  { files: ["runtime/**"], rules: forbid("**/eslint-plugin/**", "**/extension/**") },
  { files: ["eslint-plugin/**"], rules: forbid("**/extension/**") },
);
