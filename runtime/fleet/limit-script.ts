/**
 * One exchange with the hash that holds a policy's `rateLimit`. Each instance says what it has used of each
 * target's limit in the last minute, and is given credit out of what nobody has used or been given. So the sum
 * stays within the limit, although nobody asks before a request.
 * The requests that an instance makes between its last exchange and its end go uncounted.
 *
 * A field is "<target id> <instance>". Its value is the time, the requests and tokens used, the credit in each, the
 * tokens that a call is waiting for, and since when. Every instance also has a field under the id "*". A change needs
 * a new version in the key.
 *
 * ARGV: the instance; then for each target its id, the requests and tokens used, the tokens and the milliseconds of
 * the call that waits for credit or -1 twice, and its two limits.
 * Returns whether there was junk and how many instances there are; then for each target its id, the requests and
 * tokens that are taken, our credit in each or -1 twice, and how many other instances use it.
 */
export const LIMIT_SCRIPT = `
local key, me = KEYS[1], ARGV[1]
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local WINDOW, ALIVE, MAX_FIELDS = 61000, 2000, 10000

local pools, junk, instances, count, mine = {}, 0, 1, 0, {}
local function poolOf(id)
  pools[id] = pools[id] or { requests = 0, tokens = 0, others = 0, waiters = {} }
  return pools[id]
end

local stored = redis.call("HGETALL", key)
for i = 1, #stored, 2 do
  local id, owner = string.match(stored[i], "^(%S+) (%w+)$")
  local at, requests, tokens, requestCredit, tokenCredit, need, since =
    string.match(stored[i + 1], "^(%d+) (%d+) (%d+) (%d+) (%d+) (%-?%d+) (%d+)$")
  local age = id and at and now - at
  if not age then junk = 1 end
  -- What an instance that has gone had used still counts for a minute. Its credit does not.
  if not age or owner == me or math.abs(age) > WINDOW then
    redis.call("HDEL", key, stored[i])
  elseif id == "*" then
    if age < ALIVE then instances = instances + 1 end
  else
    local pool = poolOf(id)
    count = count + 1
    pool.requests, pool.tokens = pool.requests + requests, pool.tokens + tokens
    if age < ALIVE then
      pool.others = pool.others + 1
      pool.requests, pool.tokens = pool.requests + requestCredit, pool.tokens + tokenCredit
      if tonumber(need) >= 0 then table.insert(pool.waiters, { tonumber(need), tonumber(since) }) end
    end
  end
end

local function write(id, ...)
  redis.call("HSET", key, id .. " " .. me, string.format("%.0f %.0f %.0f %.0f %.0f %.0f %.0f", now, ...))
end
write("*", 0, 0, 0, 0, -1, 0)
redis.call("PEXPIRE", key, 2 * WINDOW)

for i = 2, math.min(#ARGV, 7 * (MAX_FIELDS - count)), 7 do
  local id, need = ARGV[i], tonumber(ARGV[i + 3])
  local pool, since = poolOf(id), now - ARGV[i + 4]
  pool.requests, pool.tokens = pool.requests + ARGV[i + 1], pool.tokens + ARGV[i + 2]

  -- Room is kept for those that have waited longer, so that a large request gets its turn.
  local requests, tokens = ARGV[i + 5] - pool.requests, ARGV[i + 6] - pool.tokens
  for _, waiter in ipairs(pool.waiters) do
    if need < 0 or waiter[2] < since then requests, tokens = requests - 1, tokens - waiter[1] end
  end
  local credit = { 0, 0 }
  if need < 0 then
    credit = { requests / (2 * instances), tokens / (2 * instances) }
  elseif requests >= 1 and tokens >= need then
    -- Instances that are new to the target may be using the credit that they give themselves.
    local newcomers = math.max(0, instances - 1 - pool.others)
    local share = (1 - newcomers / (2 * instances)) / (pool.others + 2)
    credit = { 1 + (requests - 1) * share, need + (tokens - need) * share }
    need = -1
  end
  credit = { math.max(0, math.floor(credit[1])), math.max(0, math.floor(credit[2])) }
  write(id, ARGV[i + 1], ARGV[i + 2], credit[1], credit[2], need, since)
  mine[id] = credit
end

local reply = { junk, instances }
for id, pool in pairs(pools) do
  local credit = mine[id] or { -1, -1 }
  for _, waiter in ipairs(pool.waiters) do
    pool.requests, pool.tokens = pool.requests + 1, pool.tokens + waiter[1]
  end
  for _, value in ipairs({ id, pool.requests, pool.tokens, credit[1], credit[2], pool.others }) do
    table.insert(reply, value)
  end
end
return reply
`;
