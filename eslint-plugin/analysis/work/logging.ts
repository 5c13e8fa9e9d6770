import { type Call, dottedName } from "../ast.js";

const LOGGING =
  /(^|\.)(console|_?log|\w*(Log|_log|[lL]ogger)|Sentry|spinner|toast|metrics)\.\w+$|^(this\.)?_?(log|debug|warn|print)\w*$/;

export function isLogging(call: Call): boolean {
  return LOGGING.test(dottedName(call.callee));
}
