import type { Linter, Rule } from "eslint";

/** The plugin as its users see it. Only ESLint's own types appear here, since the package depends on nothing. */
export interface Plugin {
  meta: { name: string; version: string; namespace: string };
  rules: Record<string, Rule.RuleModule>;
  configs: { recommended: Linter.Config; strict: Linter.Config };
}
