#include "recipes/counter.h"

#include "absl/strings/numbers.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs {
namespace {

absl::StatusOr<int64_t> Sum(const absl::StatusOr<v1::KeyValue>& entry, int64_t amount) {
  if (absl::IsNotFound(entry.status())) return amount;
  GCS_RETURN_IF_ERROR(entry.status());
  int64_t sum = 0;
  if (!absl::SimpleAtoi(entry->value(), &sum))
    return FailedPrecondition("key ", Quoted(entry->key()), " holds no number");
  if (__builtin_add_overflow(sum, amount, &sum))
    return absl::OutOfRangeError("the counter would overflow");
  return sum;
}

}  // namespace

void AsyncAddToCounter(KeyValueAccessor& kv, const std::string& name_space, const std::string& key,
                       int64_t amount, Callback<int64_t> done) {
  if (!done) done = [](const absl::StatusOr<int64_t>& /*sum*/) {};
  kv.AsyncGet(name_space, key, [=, &kv](const absl::StatusOr<v1::KeyValue>& entry) {
    const absl::StatusOr<int64_t> sum = Sum(entry, amount);
    if (!sum.ok()) return done(sum);
    const PutOptions options{.condition = IfRevision(entry.ok() ? entry->revision() : 0),
                             .keep_lifetime = true};
    kv.AsyncPut(name_space, key, absl::StrCat(*sum), options,
                [=, &kv](const absl::StatusOr<PutResult>& put) {
                  if (absl::IsAborted(put.status()))
                    return AsyncAddToCounter(kv, name_space, key, amount, done);
                  done(put.ok() ? sum : put.status());
                });
  });
}

}  // namespace gcs
