import { type Call, dottedName, followsAwait, lastName } from "../../analysis/ast.js";
import { isLogging } from "../../analysis/work/logging.js";

// Calls that are known, by their names, not to change how the next attempt goes. Any other call might.

const COMPUTES =
  /^((Math|JSON|Date|Number|performance)\.\w+|Object\.(keys|values|entries)|Array\.isArray|String|Number|Boolean|parseInt|parseFloat|clearTimeout|reject|Promise\.reject)$/;
const READS =
  /^(includes|startsWith|endsWith|test|exec|match|toLowerCase|toString|toFixed|trim|slice|has|get|text|json|then|(is|has|should)[A-Z]\w*)$/;
const WORKS_OUT_DELAY =
  /^(backoffDelay|withJitter|(get|compute|calculate|next)?\w*(Delay|Backoff|Jitter)(Ms)?|getErrorMessage)$/;
const REPORTS = /^(log|report|capture|track|record|notify)(Error|Exception|Message)?$|errors\.push$/i;
const REPAIRS =
  /refresh|renew|rotate|reauth|authenticate|login|switch|truncate|shorten|reconnect|next(Key|Token|Model)/i;

export function onlyComputes(call: Call): boolean {
  const { callee } = call;
  // `headers.get(name)` reads, but `await axios.get(url)` is a request.
  if (followsAwait(call)) return /^(text|json)$/.test(lastName(callee));
  return (
    COMPUTES.test(dottedName(callee)) ||
    READS.test(lastName(callee)) ||
    WORKS_OUT_DELAY.test(lastName(callee))
  );
}

export function onlyReports(call: Call): boolean {
  return isLogging(call) || REPORTS.test(dottedName(call.callee).replace(/^this\./, ""));
}

/** Whether its name says that it mends what made an attempt fail. */
export function repairs({ callee }: Call): boolean {
  return REPAIRS.test(lastName(callee));
}
