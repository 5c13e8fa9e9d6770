/**
 * One exchange with a policy's hash, in Redis's own time, so that the instances' clocks need not agree.
 * A field is "<topic> <target id>", and its value "<end in ms> <instance>". Instances of every release read
 * this, so a change needs a new version in the key.
 *
 * ARGV: the instance, then for each write a field and its milliseconds from now; below 0 deletes.
 * Returns whether there was junk, then for each field its name, its milliseconds left and its instance.
 */
export const SCRIPT = `
local key, me = KEYS[1], ARGV[1]
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local LINGER, MAX_FIELDS, MAX_MS, OFF_MS = 60000, 3000, 86400000, 82800000

local entries, count, junk = {}, 0, 0
local stored = redis.call("HGETALL", key)
for i = 1, #stored, 2 do
  local field = stored[i]
  local ends, owner = string.match(stored[i + 1], "^(%d+) (%w+)$")
  local left = ends and ends - now
  if not left or left > MAX_MS then junk = 1 end
  -- An open breaker stays after its time, until a probe closes it.
  if not left or left > MAX_MS or left < (string.sub(field, 1, 5) == "open " and -LINGER or 0) then
    redis.call("HDEL", key, field)
  else
    -- A tier stays disabled for as long as any instance runs.
    if string.sub(field, 1, 4) == "off " and left < OFF_MS - LINGER then
      left = OFF_MS
      redis.call("HSET", key, field, string.format("%.0f %s", now + left, owner))
      redis.call("PEXPIRE", key, MAX_MS + LINGER)
    end
    entries[field] = { left, owner }
    count = count + 1
  end
end

for i = 2, #ARGV, 2 do
  local field, ms = ARGV[i], math.min(tonumber(ARGV[i + 1]), MAX_MS)
  local old = entries[field]
  local isTaken = old and old[2] ~= me and string.sub(field, 1, 6) == "probe "
  if isTaken then
  elseif ms < 0 then
    redis.call("HDEL", key, field)
    entries[field] = nil
  elseif (old and ms > old[1]) or (not old and count < MAX_FIELDS) then
    redis.call("HSET", key, field, string.format("%.0f %s", now + ms, me))
    if redis.call("PTTL", key) < ms + LINGER then redis.call("PEXPIRE", key, ms + LINGER) end
    if not old then count = count + 1 end
    entries[field] = { ms, me }
  end
end

local reply = { junk }
for field, entry in pairs(entries) do
  reply[#reply + 1] = field
  reply[#reply + 1] = entry[1]
  reply[#reply + 1] = entry[2]
end
return reply
`;
