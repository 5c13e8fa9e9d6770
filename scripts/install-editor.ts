// Gets code-server ahead of the editor suites, in the time that the other tests spend waiting.
import { findCodeServer } from "./editor-host.js";

if (!process.env.VSCODE_EXECUTABLE) findCodeServer();
