/** The records of one run. Each of `attempts` overrides the fields of a plain 200. */
export function runRecords(
  runId,
  { at = 1_800_000_000_000, status = "success", attempts = [{}], end = {}, ...stamp } = {},
) {
  const record = (type, fields) => ({ v: 1, type, time: at, policy: "support", runId, ...stamp, ...fields });
  const [startedAt, records] = [at, [record("start")]];
  attempts.forEach((fields, index) => {
    const attempt = {
      number: index + 1,
      tier: "primary",
      status: "success",
      startedAt: at,
      durationMs: 400,
      delayMs: 0,
      reason: "ok",
      ...fields,
    };
    records.push(record("attempt", attempt));
    at += attempt.durationMs + attempt.delayMs;
  });
  return [
    ...records,
    record("run", { status, attempts: attempts.length, durationMs: at - startedAt, ...end }),
  ];
}

export const failedAttempt = (kind, httpStatus, more = {}) => ({
  status: "failed",
  kind,
  httpStatus,
  durationMs: 90,
  delayMs: 700,
  delaySource: "backoff",
  reason: "retry",
  ...more,
});

export const toLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
