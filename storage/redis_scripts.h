#pragma once

#include "absl/strings/string_view.h"

// Redis does not roll a script back, so each of these checks everything before its first write.
// KEYS are always the head, the records and the log. docs/storage.md describes the three.
namespace gcs::storage {

// Makes the caller the store's writer, under a new epoch.
// KEYS from the fourth on are those that mark a namespace as another program's.
// ARGV: format version, the epoch's random part, lease in ms.
inline constexpr absl::string_view kClaimScript = R"lua(
local format, epoch, revision, lease_until =
    unpack(redis.call('HMGET', KEYS[1], 'format', 'epoch', 'revision', 'lease_until'))
if not format then
  for _, key in ipairs(KEYS) do
    if redis.call('EXISTS', key) == 1 then return {'foreign', key} end
  end
  epoch, revision, lease_until = '0', '0', '0'
elseif format ~= ARGV[1] then
  return {'format', format}
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if tonumber(lease_until) > now then return {'busy', lease_until} end
epoch = string.format('%d-%s', string.match(epoch, '^%d+') + 1, ARGV[2])
redis.call('HSET', KEYS[1], 'format', ARGV[1], 'epoch', epoch, 'revision', revision,
           'lease_until', string.format('%d', now + ARGV[3]))
return {'claimed', epoch, revision}
)lua";

// Stores one batch unless it is stored already, and renews the lease.
// ARGV: lease in ms, the batch's size, the log's size limit, and then the log entry:
//   'epoch' E 'previous' P 'revision' R 'puts' N, N pairs of key and value, pairs of key and ''.
inline constexpr absl::string_view kCommitScript = R"lua(
local epoch, revision, offset =
    unpack(redis.call('HMGET', KEYS[1], 'epoch', 'revision', 'log_offset'))
if not epoch then return {'behind', '0'} end
if epoch ~= ARGV[5] then return {'fenced', epoch} end
offset = offset or '0'
if tonumber(revision) < tonumber(ARGV[9]) then
  if revision ~= ARGV[7] then return {'behind', revision} end
  revision = ARGV[9]
  offset = string.format('%d', offset + ARGV[2])
  local oldest = string.format('%d', math.max(offset - ARGV[3], 0))
  redis.call('XADD', KEYS[3], 'MINID', oldest, offset .. '-0', unpack(ARGV, 4))
  local last_put = 11 + 2 * ARGV[11]
  if last_put > 11 then redis.call('HSET', KEYS[2], unpack(ARGV, 12, last_put)) end
  local erased = {}
  for i = last_put + 1, #ARGV, 2 do erased[#erased + 1] = ARGV[i] end
  if #erased > 0 then redis.call('HDEL', KEYS[2], unpack(erased)) end
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('HSET', KEYS[1], 'revision', revision, 'log_offset', offset,
           'lease_until', string.format('%d', now + ARGV[1]))
return {'stored'}
)lua";

// Ends the caller's lease, so that the next server need not wait it out. ARGV: epoch.
inline constexpr absl::string_view kReleaseScript = R"lua(
if redis.call('HGET', KEYS[1], 'epoch') == ARGV[1] then
  redis.call('HSET', KEYS[1], 'lease_until', '0')
end
)lua";

}  // namespace gcs::storage
