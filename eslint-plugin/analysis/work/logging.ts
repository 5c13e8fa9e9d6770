import { type Call, dottedName } from "../ast.js";

const LOGGING =
  /(^|\.)(console|_?\w*[lL]og(ger)?|Sentry|spinner|toast|metrics)\.\w+$|^(this\.)?_?(log|debug|warn|print)\w*$/;

export function isLogging(call: Call): boolean {
  return LOGGING.test(dottedName(call.callee));
}
