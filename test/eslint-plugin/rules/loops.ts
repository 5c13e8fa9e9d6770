/** A retry loop with this head and this catch, below `imports`. */
export function loop({ imports = "", head = "for (let n = 1; ; n++)", work = "axios.get(url)", caught }) {
  return `import axios from "axios";
import { setTimeout as sleep } from "node:timers/promises";
${imports}
export async function load(url) {
  ${head} {
    try {
      return await ${work};
    } catch (error) {
      ${caught.join("\n      ")}
    }
  }
}
`;
}

export const ours = (names) => `import { ${names} } from "llm-recourse";\n`;
export const CAP = "if (n === 3) throw error;";
export const WAIT = "await sleep(100);";
