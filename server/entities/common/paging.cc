#include "server/entities/common/paging.h"

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs::control {
namespace {

constexpr uint32_t kDefaultPageRows = 1'000;
constexpr uint32_t kMaxPageRows = 10'000;
constexpr size_t kPageBytes = 512 * kKiB;
constexpr size_t kMaxRowsLookedAt = 2 * size_t{kMaxPageRows};

// A token is a position after a checksum (FNV-1a) of that position and its query. That catches
// mistakes, in any process and release; there is no secret in it.
std::string Token(const state::Selector& selector, absl::string_view also_asked,
                  absl::string_view position) {
  uint64_t hash = 0xcbf29ce484222325 ^ selector.table->id;
  const auto mix = [&](absl::string_view bytes) {
    for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  };
  mix(Delimited(selector.prefix));
  for (const std::string& index_key : selector.index_keys) mix(index_key);
  mix(also_asked);
  mix(position);
  return absl::StrCat(BigEndian(hash), position);
}

}  // namespace

absl::Status ListPage(state::Transaction& txn, const state::Selector& selector,
                      const v1::PageRequest& page, v1::PageInfo& info,
                      absl::FunctionRef<bool(const state::Row&)> add, const size_t* extra_bytes,
                      absl::string_view also_asked) {
  const absl::string_view after = absl::ClippedSubstr(page.token(), sizeof(uint64_t));
  if (!page.token().empty() && page.token() != Token(selector, also_asked, after)) {
    return Invalid("the page token is damaged, or belongs to another query");
  }
  const uint32_t limit =
      page.limit() == 0 ? kDefaultPageRows : std::min(page.limit(), kMaxPageRows);
  size_t rows = 0;
  size_t bytes = 0;
  size_t looked_at = 0;
  absl::string_view last;
  const bool ended = txn.Scan(selector, after, [&](const state::Row& row, absl::string_view at) {
    const bool is_full = bytes + (extra_bytes == nullptr ? 0 : *extra_bytes) >= kPageBytes;
    if (rows == limit || is_full || ++looked_at > kMaxRowsLookedAt) return false;
    last = at;
    if (!selector.Matches(row)) return true;
    bytes += row.bytes();
    if (add(row)) ++rows;
    return true;
  });
  if (!ended) info.set_next_token(Token(selector, also_asked, last));
  info.set_revision(txn.read_revision());
  return absl::OkStatus();
}

}  // namespace gcs::control
