import "./loopback-only.mjs";
import "./cohere-timers.js";

// No test may pick up this machine's credentials, proxies, drills or log folder.
for (const name of Object.keys(process.env)) {
  if (/^(RECOURSE|OPENAI|ANTHROPIC|AWS|GOOGLE|GEMINI|GROQ|MISTRAL|CO|OLLAMA|LANGCHAIN|LANGSMITH)_/.test(name))
    delete process.env[name];
}
process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
process.env.NO_PROXY = process.env.no_proxy = ["127.0.0.1", process.env.NO_PROXY].filter(Boolean).join(",");
globalThis.AI_SDK_LOG_WARNINGS = false;
