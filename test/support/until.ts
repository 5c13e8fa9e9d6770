/** Waits for `check` to give something truthy without throwing, and returns it. */
export async function until(what, check, timeoutMs = 25_000) {
  const deadline = Date.now() + timeoutMs;
  let cause;
  do {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  } while (Date.now() < deadline);
  // In the message, since Mocha's parallel mode loses a `cause`.
  throw new Error(`Gave up waiting for ${what}${cause ? `: ${cause}` : ""}`, { cause });
}
