#pragma once

#include "gcs/v1/common.pb.h"
#include "server/state/transaction.h"

namespace gcs::control {

uint32_t PageLimit(const v1::PageRequest& page);

// As Transaction::Scan, for rows in another order or range than their selector's.
using Scan = std::function<bool(absl::string_view after, state::View::Visitor visit)>;

// Offers `add` the rows of one page that the selector matches, and fills in `info`. `add` returns
// whether it took the row. If it takes more than the row holds, it adds that to `*extra_bytes`. A
// page is bounded in rows, in bytes, and in rows looked at. If `add` filters too, `also_asked` ties
// the token to that.
absl::Status ListPage(state::Transaction& txn, const state::Selector& selector,
                      const v1::PageRequest& page, v1::PageInfo& info,
                      absl::FunctionRef<bool(const state::Row&)> add,
                      const size_t* extra_bytes = nullptr, absl::string_view also_asked = "",
                      const Scan& scan = nullptr);

// The usual case: every row, as it is.
template <typename Table>
absl::Status ListRecords(state::Transaction& txn, const Table& /*table*/,
                         const state::Selector& selector, const v1::PageRequest& page,
                         v1::PageInfo& info,
                         google::protobuf::RepeatedPtrField<typename Table::Record>& records) {
  return ListPage(txn, selector, page, info, [&](const state::Row& row) {
    Table::Decode(row, *records.Add());
    return true;
  });
}

}  // namespace gcs::control
