#pragma once

#include "absl/strings/string_view.h"

// The operations of a SharedStore. KEYS start with the head; docs/internals/storage-format.md
// describes them all.
//
// Redis does not roll a script back. So each checks everything before its first write that matters,
// and by then has run every command that it still needs, on something that does not exist.
//
// A Redis that is out of memory refuses a script at its first write, unless that is a deletion. So
// a script that must go through even then begins with one.
//
// Numbers are formatted here, since Redis 7.2.0 to 7.2.4 would store 100000000 as 1e+8.
namespace gcs::storage {

// Returns the first of the other KEYS that exists without the head.
inline constexpr absl::string_view kForeignKeyScript = R"lua(
if redis.call('EXISTS', KEYS[1]) == 1 then return '' end
for i = 2, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 1 then return KEYS[i] end
end
return ''
)lua";

// Completes a batch that is in the log and not in the head, as an older server left one when a
// command failed. Returns whether there was one. KEYS: head, records, log. ARGV: our format.
inline constexpr absl::string_view kCompleteScript = R"lua(
local format, revision, filled = unpack(
    redis.call('HMGET', KEYS[1], 'format', 'revision', 'filled'))
if filled == '1' and redis.call('EXISTS', KEYS[2]) == 0 then return 0 end
if format ~= ARGV[1] or not revision then return 0 end
local later = redis.call('XRANGE', KEYS[3], revision .. '-1', '+', 'COUNT', 16)
if #later == 0 or #later == 16 then return 0 end
-- Each try followed the head. A longer chain is a log that has outlived its records.
for _, try in ipairs(later) do
  if try[2][2] ~= revision then return 0 end
end
local entry = later[#later][2]
redis.call('HDEL', KEYS[2], '')
if #entry > 10 then redis.call('HSET', KEYS[2], unpack(entry, 11)) end
for i in string.gmatch(entry[10], '()e') do redis.call('HDEL', KEYS[2], entry[9 + 2 * i]) end
redis.call('HSET', KEYS[1], 'revision', entry[6], 'writer', entry[8],
           'filled', redis.call('EXISTS', KEYS[2]))
return 1
)lua";

// Returns whether the records exist, the time in seconds, and the head's fields. It names the log
// so that a Cluster runs it only where all three keys are. KEYS: head, records, log. ARGV: our own
// time, for a Redis that keeps its clock from scripts; and perhaps a standby's field and revision.
inline constexpr absl::string_view kReadScript = R"lua(
local now = tonumber(redis.pcall('TIME')[1] or ARGV[1])
local fields = redis.call('HGETALL', KEYS[1])
if #ARGV > 1 and #fields > 0 then
  for i = 1, #fields, 2 do
    local expiry = string.find(fields[i], '^standby ') and string.match(fields[i + 1], '^%d+')
    if expiry and tonumber(expiry) < now then redis.pcall('HDEL', KEYS[1], fields[i]) end
  end
  redis.pcall('HSET', KEYS[1], ARGV[2], string.format('%d %s', now + 3, ARGV[3]))
end
return {redis.call('EXISTS', KEYS[2]), now, fields}
)lua";

// ARGV: the expected epoch, beat and revision, and then the fields to set.
inline constexpr absl::string_view kTakeScript = R"lua(
local epoch, beat, revision = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'revision'))
if (epoch or '0-') ~= ARGV[1] or tonumber(beat or 0) ~= tonumber(ARGV[2]) or
   (revision or '0') ~= ARGV[3] then
  return 0
end
redis.call('HDEL', KEYS[1], 'pages')
redis.call('HSET', KEYS[1], 'beat', ARGV[2], 'revision', ARGV[3], unpack(ARGV, 4))
return 1
)lua";

// Stores one batch unless it is stored already, and renews the lease.
// KEYS: head, records, log. ARGV: epoch, Redis's run id, the batch's size, the log's limit, and
// then the log entry:
//   'previous' P 'previous_writer' V 'revision' R 'writer' W 'kinds' K, and a pair for each write.
// Each time that the log has grown by its limit, what is older is dropped. When Redis is full, half
// of the log is, so that a later try has room.
inline constexpr absl::string_view kAppendScript = R"lua(
local epoch, beat, revision, filled, bytes, count = unpack(
    redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'revision', 'filled', 'log_bytes', 'log_count'))
if epoch ~= ARGV[1] or (filled == '1' and redis.call('EXISTS', KEYS[2]) == 0) then return 0 end
local is_stored = tonumber(revision) >= tonumber(ARGV[10])
if not is_stored and (revision ~= ARGV[6] or #ARGV < 14) then return 0 end
local function whole(number) return string.format('%d', number) end
if is_stored then redis.call('HDEL', KEYS[1], '') end
local renewed = redis.pcall('HSET', KEYS[1], 'beat', whole(beat + 1), 'server', ARGV[2])
if type(renewed) == 'table' then
  if string.find(renewed.err, 'OOM') then
    redis.call('XTRIM', KEYS[3], 'MAXLEN', whole(redis.call('XLEN', KEYS[3]) / 2))
  end
  return renewed
end
if is_stored then return 1 end

bytes, count = (bytes or 0) + ARGV[3], count or redis.call('XLEN', KEYS[3])
if bytes > tonumber(ARGV[4]) then
  redis.call('XTRIM', KEYS[3], 'MAXLEN', whole(count))
  bytes, count = 0, 0
end
redis.call('HDEL', KEYS[2], '')
if filled ~= '1' then redis.call('EXISTS', KEYS[2]) end

redis.call('XADD', KEYS[3], ARGV[10] .. '-0', unpack(ARGV, 5))
if #ARGV > 14 then redis.call('HSET', KEYS[2], unpack(ARGV, 15)) end
local erased = {}
for i in string.gmatch(ARGV[14], '()e') do erased[#erased + 1] = ARGV[13 + 2 * i] end
if #erased > 0 then redis.call('HDEL', KEYS[2], unpack(erased)) end
redis.call('HSET', KEYS[1], 'revision', ARGV[10], 'writer', ARGV[12],
           'filled', redis.call('EXISTS', KEYS[2]), 'log_bytes', whole(bytes),
           'log_count', whole(count + 1))
return 1
)lua";

// The first page empties the log, to make room. One that does not fit takes the others with it.
// KEYS: head, staged, log. ARGV: epoch, the page's number, and its pairs.
inline constexpr absl::string_view kStageScript = R"lua(
local epoch, beat, pages = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'pages'))
if epoch ~= ARGV[1] or (pages or '0') ~= ARGV[2] then return 0 end
if not pages then
  redis.call('UNLINK', KEYS[2])
  redis.call('XTRIM', KEYS[3], 'MAXLEN', '0')
elseif redis.call('EXISTS', KEYS[2]) == 0 then
  return 0
end
local staged = redis.pcall('HSET', KEYS[2], unpack(ARGV, 3))
if type(staged) == 'table' then
  redis.call('UNLINK', KEYS[2])
  return staged
end
redis.call('HSET', KEYS[1], 'beat', string.format('%d', beat + 1),
           'pages', string.format('%d', ARGV[2] + 1))
return 1
)lua";

// KEYS: head, records, log, staged. ARGV: epoch, the number of pages, revision, writer.
inline constexpr absl::string_view kReplaceScript = R"lua(
local epoch, beat, pages = unpack(redis.call('HMGET', KEYS[1], 'epoch', 'beat', 'pages'))
if epoch ~= ARGV[1] or (pages or '0') ~= ARGV[2] then return 0 end
if pages and redis.call('EXISTS', KEYS[4]) == 0 then return 0 end
redis.call('HDEL', KEYS[1], '')
redis.call('HSET', KEYS[1], 'beat', string.format('%d', beat + 1))
if pages then redis.call('RENAME', KEYS[4], KEYS[4]) end

redis.call('UNLINK', KEYS[2], KEYS[3])
if pages then redis.call('RENAME', KEYS[4], KEYS[2]) end
redis.call('HDEL', KEYS[1], 'pages', 'log_bytes', 'log_count', 'log_mark')
redis.call('HSET', KEYS[1], 'revision', ARGV[3], 'writer', ARGV[4], 'filled', pages and 1 or 0)
return 1
)lua";

// ARGV: epoch.
inline constexpr absl::string_view kReleaseScript = R"lua(
if redis.call('HMGET', KEYS[1], 'epoch')[1] ~= ARGV[1] then return 0 end
redis.call('HDEL', KEYS[1], 'lease_ms')
return 1
)lua";

}  // namespace gcs::storage
