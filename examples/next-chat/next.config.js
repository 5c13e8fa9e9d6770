import path from "node:path";

export default {
  // Or `next dev` may write an AGENTS.md here.
  agentRules: false,
  experimental: { agentUpgrade: false },
  // Needed only because llm-recourse is linked from two folders up.
  turbopack: { root: path.resolve(import.meta.dirname, "../..") },
};
