import { isUtf8 } from "node:buffer";
import {
  applyEdits,
  format,
  isAutomatic,
  type Problem,
  protect,
  sharedPoliciesFor,
  type SharedPolicy,
  whyLeft,
  withSharedPolicy,
  wouldDeclarePolicy,
} from "../../eslint-plugin/standalone/index.js";
import { partOf } from "../../report/index.js";
import { type Faulty, NOT_UTF8 } from "../project/scan.js";
import { withProgress } from "../terminal.js";
import { whyUnwritable } from "./write.js";

const BOM = "\uFEFF";

/** A file's whole text, with its byte order mark. A new file has no `before`. */
export interface Change {
  file: string;
  cwd: string;
  before?: string;
  after: string;
  /** The title of each edit. */
  applied: string[];
  formatError?: string;
}

/** A finding that stays, at its place after the edits. */
export interface Left {
  file: string;
  problem: Problem;
  reason: string;
}

export interface Plan {
  /** New policies come first, so that no file ever imports one that is not there. */
  changes: Change[];
  left: Left[];
}

function leftAlone({ request: { file }, problems }: Faulty, obstacle?: string): Left[] {
  return problems.map((problem) => ({
    file,
    problem,
    reason: obstacle && isAutomatic(problem.offers[0]) ? obstacle : whyLeft(problem),
  }));
}

/** Writing such a file back would change its other characters, or pass over its permissions. */
function obstacleTo({ bytes, request }: Faulty): string | undefined {
  return isUtf8(bytes) ? whyUnwritable(request.file) : NOT_UTF8;
}

async function planFile(faulty: Faulty, policies: SharedPolicy[]): Promise<Plan> {
  const { request, bytes } = faulty;
  const { file, cwd, text } = request;
  const { edits, applied, left, formatError } = await protect({
    ...withSharedPolicy(request, policies),
    isTrusted: true,
    allRules: true,
  });
  const before = bytes.toString();
  const after = (before.startsWith(BOM) ? BOM : "") + applyEdits(text, edits);
  return {
    changes: edits.length ? [{ file, cwd, before, after, applied, formatError }] : [],
    left: left.map((problem) => ({ file, problem, reason: whyLeft(problem) })),
  };
}

/** Works out every edit, and writes nothing. */
export async function planFixes(faulty: Faulty[]): Promise<Plan> {
  const obstacles = new Map(faulty.map((found) => [found, obstacleTo(found)]));
  const declaring = faulty.filter((found) => !obstacles.get(found) && wouldDeclarePolicy(found.problems));
  const policies = sharedPoliciesFor(declaring.map(({ request }) => request));

  const plans: Plan[] = [];
  await withProgress(async (show) => {
    for (const [index, found] of faulty.entries()) {
      show(() => `Worked out the edits for ${partOf(index, faulty.length, "file")}`);
      const obstacle = obstacles.get(found);
      const unchanged = (reason?: string): Plan => ({ changes: [], left: leftAlone(found, reason) });
      if (obstacle || !found.problems.some(({ offers }) => isAutomatic(offers[0])))
        plans.push(unchanged(obstacle));
      else plans.push(await planFile(found, policies).catch((error: Error) => unchanged(error.message)));
    }
  });
  const changes = plans.flatMap((plan) => plan.changes);

  const created: Change[] = [];
  for (const policy of policies) {
    const user = changes.find(({ file }) => policy.users.includes(file));
    if (!user) continue;
    const { text, formatError } = await format(policy);
    created.push({ file: policy.file, cwd: user.cwd, after: text, applied: [], formatError });
  }
  return { changes: [...created, ...changes], left: plans.flatMap((plan) => plan.left) };
}
