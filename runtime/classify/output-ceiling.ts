const ABOUT_OUTPUT_LIMIT = /max_?(completion_?|output_?)?tokens/i;
const TOO_HIGH = /too (large|high|big)|maximum|range|less than|at most|exceed|\d >/i;
/** Not the year in a model's name, nor a status. */
const TOKEN_COUNT = /(?<![\w.-])\d{4,}(?![\w-])/g;

/** The most output that a model allows, if that is why it has refused a request. */
export function outputCeilingIn(message: string): number | undefined {
  if (!ABOUT_OUTPUT_LIMIT.test(message) || !TOO_HIGH.test(message)) return undefined;
  const counts = (message.match(TOKEN_COUNT) ?? []).map(Number);
  // With the input in the sum, none of the numbers is the ceiling.
  if (counts.length > 1 && /context|input/i.test(message)) return undefined;
  const least = Math.min(...counts);
  // Gemini names the first number that is too high.
  return least < Infinity ? least - (least % 2) : undefined;
}
