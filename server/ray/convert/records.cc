#include "server/ray/convert/records.h"

namespace gcs::ray {

namespace {

Tally Select(absl::FunctionRef<void(state::View::Visitor)> scan, int64_t limit,
             absl::FunctionRef<bool(const state::Row&)> matches,
             absl::FunctionRef<void(const state::Row&)> add) {
  Tally tally;
  int64_t room = limit > 0 ? limit : INT64_MAX;
  std::vector<state::Row> ended;
  scan([&](const state::Row& row, absl::string_view /*position*/) {
    ++tally.total;
    if (!matches(row)) {
      ++tally.filtered;
    } else if (!control::IsLive(row)) {
      ended.push_back(row);
    } else if (room-- > 0) {
      add(row);
    }
    return true;
  });
  std::ranges::sort(ended, std::greater(), &state::Row::revision);
  for (const state::Row& row : ended) {
    if (room-- > 0) add(row);
  }
  return tally;
}

}  // namespace

Tally ListOfRay(control::Context& context, const state::TableSpec& table, int64_t limit,
                absl::FunctionRef<bool(const state::Row&)> matches,
                absl::FunctionRef<void(const state::Row&)> add) {
  return Select([&](auto visit) { context.txn.Scan(OfRay(table), "", visit); }, limit, matches,
                add);
}

void ListManyOfRay(control::Context& context, const state::TableSpec& table, int64_t limit,
                   std::function<bool(const state::Row&)> matches,
                   std::function<void(const state::Views&, const state::Row&)> add,
                   std::function<void(const Tally&)> finish) {
  const state::Database& database = context.durable();
  if (database.size(table).rows <= control::Context::kFewRows) {
    return finish(ListOfRay(context, table, limit, matches,
                            [&](const state::Row& row) { add(database.views(), row); }));
  }
  context.DeferListing([&table, limit, matches = std::move(matches), add = std::move(add),
                        finish = std::move(finish)](const state::Views& views) {
    finish(Select([&](auto visit) { views[table].Scan(OfRay(table), "", visit); }, limit, matches,
                  [&](const state::Row& row) { add(views, row); }));
  });
}

}  // namespace gcs::ray
