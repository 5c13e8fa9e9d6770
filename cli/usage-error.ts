/** A fault in the command or its input. Its message alone is shown, and the exit code is 2. */
export class UsageError extends Error {}
