// Linting and fixing with no ESLint config: the only file of the plugin that other folders import.
// The package declares no side effects, so a bundle holds only the files behind the names that it uses.

// These load ESLint and TypeScript. In the extension, only the worker may use them.
export { lint } from "./lint.js";
export { lintBatch } from "./lint-batch.js";
export { protect } from "./protect.js";
export { adviceEdits, type AdviceEdits, type AdviceRequest } from "./advice-edits.js";
export { disableEdit } from "./disable.js";
export { knownCalls, recovers } from "./known-calls.js";
export { outline, type ProtectedCall } from "./outline.js";
export {
  checkEditorSettings,
  SettingsError,
  withoutMissingPolicy,
  withProjectSettings,
} from "./project-settings.js";
export { refactorings } from "./refactorings.js";
export { mayHaveFindings } from "./screen/index.js";

export { isSourceFile, LINE_END, SOURCE_ENDINGS } from "../analysis/files/file-types.js";
export { locate } from "../analysis/files/locate.js";
export { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
export { withSnapshot } from "../analysis/files/snapshot.js";
export { applyEdits, type Edit, isAutomatic, labelOf, type Offer, TAB_STOP } from "../fixes/edit.js";
export { type Fallback, parseFallback, PROVIDER_KEYS } from "../fixes/fallback/providers.js";
export { editsBetween } from "./text-diff.js";
export { packageFolderOf, POLICY_FILE } from "../fixes/policy-file.js";
export { PACKAGE } from "../settings.js";
export type * from "./requests.js";
export { CALL_RULE, isFixable } from "./requests.js";
export { fallbackSteps, reachInWords } from "./fallback-summary.js";
export { type Links, relatedFiles, specifiersIn } from "./related-files.js";
export { listRules } from "./rule-list.js";
export { importsRuntime, type InstallPlan, planInstall } from "./runtime-install.js";
export { declaringFiles, type SharedPolicy, sharedPoliciesFor } from "./shared-policy.js";
export { isNeverSource, matcherFor, projectFoldersAbove, sourceFiles } from "./source-files.js";
export { bomOf, diskHolds, NOT_UTF8, replaceFile, whyUnwritable } from "./write.js";
