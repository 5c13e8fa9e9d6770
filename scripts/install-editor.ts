// Gets code-server ahead of the editor suites, in the time that the other tests spend waiting.
import os from "node:os";
import { findCodeServer } from "./editor-host.js";

os.setPriority(os.constants.priority.PRIORITY_LOW);
if (!process.env.VSCODE_EXECUTABLE) findCodeServer();
