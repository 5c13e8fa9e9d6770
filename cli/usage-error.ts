/** The exit code of a command that was used wrongly, or could not do its work. */
export const NOT_DONE = 2;

/** A fault in the command or its input. Its message alone is shown, and the exit code is 2. */
export class UsageError extends Error {}
