// Gets the SDKs and the browser that the tests need.
import { findChromium } from "./editor-host.js";
import { ensurePackages } from "./tools.js";

ensurePackages("test");
findChromium();
