import path from "node:path";

// Needed only because llm-recourse is linked from two folders up.
export default { turbopack: { root: path.resolve(import.meta.dirname, "../..") } };
