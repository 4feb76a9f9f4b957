#include "server/ray/convert/records.h"

namespace gcs::ray {
namespace {

// Decoding and converting so much takes a few milliseconds.
constexpr uint64_t kFewRows = 250;
constexpr uint64_t kFewBytes = 128 * kKiB;

}  // namespace

Tally ListOfRay(const state::Views& views, const state::TableSpec& table, int64_t limit,
                absl::FunctionRef<bool(const state::Row&)> matches,
                absl::FunctionRef<void(const state::Row&)> add) {
  Tally tally;
  int64_t room = limit > 0 ? limit : INT64_MAX;
  std::vector<std::pair<Revision, state::Row>> ended;
  views[table].Scan({&table}, "", [&](const state::Row& row, absl::string_view /*position*/) {
    if (!IsOfRay(row)) return true;
    ++tally.total;
    if (!matches(row)) {
      ++tally.filtered;
    } else if (!control::IsLive(row)) {
      ended.emplace_back(row.revision(), row);
    } else if (room-- > 0) {
      add(row);
    }
    return true;
  });
  const auto end = ended.begin() + std::clamp<int64_t>(room, 0, std::ssize(ended));
  std::ranges::partial_sort(ended, end, std::greater(), &std::pair<Revision, state::Row>::first);
  for (auto newest = ended.begin(); newest != end; ++newest) add(newest->second);
  return tally;
}

void ReadTables(control::Context& context, std::initializer_list<const state::TableSpec*> tables,
                control::Context::Listing fill) {
  const state::Database& database = context.durable();
  bool is_large = false;
  for (const state::TableSpec* table : tables) {
    context.txn.DependOn(database.changed_at(*table));
    const state::Database::Size size = database.size(*table);
    is_large |= size.rows > kFewRows || size.bytes > kFewBytes;
  }
  is_large ? context.DeferListing(std::move(fill)) : fill(database.views());
}

void ListManyOfRay(control::Context& context, const state::TableSpec& table, int64_t limit,
                   std::function<bool(const state::Row&)> matches,
                   std::function<void(const state::Views&, const state::Row&)> add,
                   std::function<void(const Tally&)> finish) {
  ReadTables(context, {&table},
             [&table, limit, matches = std::move(matches), add = std::move(add),
              finish = std::move(finish)](const state::Views& views) {
               finish(ListOfRay(views, table, limit, matches,
                                [&](const state::Row& row) { add(views, row); }));
             });
}

}  // namespace gcs::ray
