#pragma once

#include "absl/strings/string_view.h"

// The operations of a SharedStore. Redis does not roll a script back, so each checks everything
// before its first write. KEYS start with the head; docs/storage.md describes them all.
//
// A Redis that is out of memory refuses a script at its first write, unless that is a deletion. So
// a script that must go through even then begins by deleting a field that does not exist.
namespace gcs::storage {

// Returns the first of the other KEYS that exists without the head.
inline constexpr absl::string_view kForeignKeyScript = R"lua(
if redis.call('EXISTS', KEYS[1]) == 1 then return '' end
for i = 2, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 1 then return KEYS[i] end
end
return ''
)lua";

// Returns whether the records exist, the time in seconds, and the head's fields. It names the log
// so that a Cluster runs it only where all three keys are. KEYS: head, records, log. ARGV: nothing,
// or a standby's field and its revision.
inline constexpr absl::string_view kReadScript = R"lua(
local now = tonumber(redis.call('TIME')[1])
local fields = redis.call('HGETALL', KEYS[1])
if #ARGV > 0 and #fields > 0 then
  for i = 1, #fields, 2 do
    local expiry = string.find(fields[i], '^standby ') and string.match(fields[i + 1], '^%d+')
    if expiry and tonumber(expiry) < now then redis.pcall('HDEL', KEYS[1], fields[i]) end
  end
  redis.pcall('HSET', KEYS[1], ARGV[1], string.format('%d %s', now + 3, ARGV[2]))
end
return {redis.call('EXISTS', KEYS[2]), now, fields}
)lua";

// ARGV: the expected epoch, beat and revision, and then the fields to set.
inline constexpr absl::string_view kTakeScript = R"lua(
local epoch, beat, revision = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'revision'))
if (epoch or '0-') ~= ARGV[1] or (beat or '0') ~= ARGV[2] or (revision or '0') ~= ARGV[3] then
  return 0
end
redis.call('HDEL', KEYS[1], 'pages')
redis.call('HSET', KEYS[1], 'beat', ARGV[2], 'revision', ARGV[3], unpack(ARGV, 4))
return 1
)lua";

// Stores one batch unless it is stored already, and renews the lease.
// KEYS: head, records, log. ARGV: epoch, Redis's run id, the batch's size, and then the log entry:
//   'previous' P 'previous_writer' V 'revision' R 'writer' W 'kinds' K, and a pair for each write.
// The log is trimmed each time that it has grown by 32 MiB, to those 32 MiB.
inline constexpr absl::string_view kAppendScript = R"lua(
local epoch, beat, revision, filled, bytes, mark = unpack(
    redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'revision', 'filled', 'log_bytes', 'log_mark'))
if epoch ~= ARGV[1] or (filled == '1' and redis.call('EXISTS', KEYS[2]) == 0) then return 0 end
if tonumber(revision) >= tonumber(ARGV[9]) then
  redis.call('HDEL', KEYS[1], '')
  redis.call('HSET', KEYS[1], 'beat', beat + 1, 'server', ARGV[2])
  return 1
end
if revision ~= ARGV[5] or #ARGV < 13 then return 0 end
redis.call('XADD', KEYS[3], ARGV[9] .. '-0', unpack(ARGV, 4))
if #ARGV > 13 then redis.call('HSET', KEYS[2], unpack(ARGV, 14)) end
local erased = {}
for i in string.gmatch(ARGV[13], '()e') do erased[#erased + 1] = ARGV[12 + 2 * i] end
if #erased > 0 then redis.call('HDEL', KEYS[2], unpack(erased)) end
bytes, mark = (bytes or 0) + ARGV[3], mark or '0'
if bytes > 32 * 2 ^ 20 then
  redis.call('XTRIM', KEYS[3], 'MINID', mark)
  bytes, mark = 0, ARGV[9]
end
redis.call('HSET', KEYS[1], 'beat', beat + 1, 'server', ARGV[2], 'revision', ARGV[9],
           'writer', ARGV[11], 'filled', redis.call('EXISTS', KEYS[2]), 'log_bytes', bytes,
           'log_mark', mark)
return 1
)lua";

// KEYS: head, staged. ARGV: epoch, the page's number, and its pairs.
inline constexpr absl::string_view kStageScript = R"lua(
local epoch, beat, pages = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'pages'))
if epoch ~= ARGV[1] or (pages or '0') ~= ARGV[2] then return 0 end
if not pages then
  redis.call('UNLINK', KEYS[2])
elseif redis.call('EXISTS', KEYS[2]) == 0 then
  return 0
end
redis.call('HSET', KEYS[2], unpack(ARGV, 3))
redis.call('HSET', KEYS[1], 'beat', beat + 1, 'pages', ARGV[2] + 1)
return 1
)lua";

// KEYS: head, records, log, staged. ARGV: epoch, the number of pages, revision, writer.
inline constexpr absl::string_view kReplaceScript = R"lua(
local epoch, beat, pages = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'pages'))
if epoch ~= ARGV[1] or (pages or '0') ~= ARGV[2] then return 0 end
if pages and redis.call('EXISTS', KEYS[4]) == 0 then return 0 end
redis.call('UNLINK', KEYS[2], KEYS[3])
if pages then redis.call('RENAME', KEYS[4], KEYS[2]) end
redis.call('HDEL', KEYS[1], 'pages', 'log_bytes', 'log_mark')
redis.call('HSET', KEYS[1], 'beat', beat + 1, 'revision', ARGV[3], 'writer', ARGV[4],
           'filled', pages and 1 or 0)
return 1
)lua";

// ARGV: epoch.
inline constexpr absl::string_view kReleaseScript = R"lua(
if redis.call('HGET', KEYS[1], 'epoch') ~= ARGV[1] then return 0 end
redis.call('HDEL', KEYS[1], 'lease_ms')
return 1
)lua";

}  // namespace gcs::storage
