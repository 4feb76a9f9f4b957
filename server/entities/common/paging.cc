#include "server/entities/common/paging.h"

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/status.h"
#include "server/entities/common/checksum.h"

namespace gcs::control {
namespace {

constexpr uint32_t kDefaultPageRows = 1'000;
constexpr uint32_t kMaxPageRows = 10'000;
constexpr size_t kPageBytes = 512 * kKiB;
constexpr size_t kMaxRowsLookedAt = 2 * size_t{kMaxPageRows};

// A token is a position after a checksum of that position and its query.
std::string Token(const state::Selector& selector, absl::string_view also_asked,
                  absl::string_view position) {
  Checksum sum;
  sum.value ^= selector.table->id;
  sum.Add(Delimited(selector.prefix));
  for (const std::string& index_key : selector.index_keys) sum.Add(index_key);
  sum.Add(also_asked);
  sum.Add(position);
  return absl::StrCat(BigEndian(sum.value), position);
}

}  // namespace

uint32_t PageLimit(const v1::PageRequest& page) {
  return page.limit() == 0 ? kDefaultPageRows : std::min(page.limit(), kMaxPageRows);
}

absl::Status ListPage(state::Transaction& txn, const state::Selector& selector,
                      const v1::PageRequest& page, v1::PageInfo& info,
                      absl::FunctionRef<bool(const state::Row&)> add, const size_t* extra_bytes,
                      absl::string_view also_asked, const Scan& scan) {
  const absl::string_view after = absl::ClippedSubstr(page.token(), sizeof(uint64_t));
  if (!page.token().empty() && page.token() != Token(selector, also_asked, after)) {
    return Invalid("the page token is damaged, or belongs to another query");
  }
  const uint32_t limit = PageLimit(page);
  size_t rows = 0;
  size_t bytes = 0;
  size_t looked_at = 0;
  absl::string_view last;
  const auto visit = [&](const state::Row& row, absl::string_view at) {
    const bool is_full = bytes + (extra_bytes == nullptr ? 0 : *extra_bytes) >= kPageBytes;
    if (rows == limit || is_full || ++looked_at > kMaxRowsLookedAt) return false;
    last = at;
    if (!selector.Matches(row)) return true;
    bytes += row.bytes();
    if (add(row)) ++rows;
    return true;
  };
  const bool ended = scan ? scan(after, visit) : txn.Scan(selector, after, visit);
  if (!ended) info.set_next_token(Token(selector, also_asked, last));
  info.set_revision(txn.read_revision());
  return absl::OkStatus();
}

}  // namespace gcs::control
