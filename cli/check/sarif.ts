import path from "node:path";
import { pathToFileURL } from "node:url";
import { listRules, PACKAGE } from "../../eslint-plugin/standalone/index.js";
import manifest from "../../package.json" with { type: "json" };
import { checkoutFolder, isInside, relativePath } from "../paths.js";
import type { Scan } from "../project/scan.js";
import { findingsIn } from "./findings.js";

const SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json";
const ROOT_ID = "%SRCROOT%";

function locationOf(file: string, region?: object): object {
  const root = checkoutFolder();
  const artifactLocation = isInside(root, file)
    ? { uri: relativePath(root, file).split("/").map(encodeURIComponent).join("/"), uriBaseId: ROOT_ID }
    : { uri: pathToFileURL(file).href };
  return { physicalLocation: { artifactLocation, region } };
}

/** In SARIF, `[text](target)` in a message is a link. */
function messageOf(text: string): object {
  return { text: text.replace(/[[\]]/g, "\\$&") };
}

export function toSarif({ faulty, skipped, hasFailed }: Scan): object {
  const rules = listRules();
  const driver = {
    name: PACKAGE,
    version: manifest.version,
    rules: rules.map(({ name, description, severity }) => ({
      id: name,
      shortDescription: { text: description },
      fullDescription: { text: `${description}.` },
      help: { text: `${description}. See docs/rules/${name}.md in the ${PACKAGE} package.` },
      defaultConfiguration: { level: severity === "error" ? "error" : "warning" },
    })),
  };
  const results = faulty
    .flatMap(findingsIn)
    .map(({ file, line, column, endLine, endColumn, rule, severity, message }) => ({
      ruleId: rule,
      ruleIndex: rules.findIndex(({ name }) => name === rule),
      level: severity,
      message: messageOf(message),
      locations: [locationOf(file, { startLine: line, startColumn: column, endLine, endColumn })],
    }));
  const toolExecutionNotifications = skipped.map(({ file, reason }) => ({
    level: "warning",
    message: messageOf(`This file was not linted: ${reason}`),
    locations: [locationOf(file)],
  }));
  return {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: { driver },
        originalUriBaseIds: { [ROOT_ID]: { uri: pathToFileURL(path.join(checkoutFolder(), path.sep)).href } },
        columnKind: "utf16CodeUnits",
        invocations: [{ executionSuccessful: !hasFailed, toolExecutionNotifications }],
        results,
      },
    ],
  };
}
