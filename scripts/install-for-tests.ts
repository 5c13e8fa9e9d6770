// Gets the SDKs, the browser and Redis, before any two suites can race to install them.
import { findChromium } from "./editor-host.js";
import { findRedis } from "./redis-host.js";
import { ensurePackages } from "./tools.js";

ensurePackages("test");
findChromium();
findRedis();
