#include "storage/postgres/values.h"

#include <arpa/inet.h>
#include <postgresql/libpq-fe.h>

#include <cstring>

#include "base/bytes.h"

namespace gcs::storage {
namespace {

constexpr uint32_t kArrayOfBytes = 1001;
constexpr uint32_t kArrayOfIntegers = 1016;
constexpr size_t kArrayHeaderBytes = 20;

}  // namespace

SqlValue SqlValue::Integer(uint64_t number) { return {kInteger, BigEndian(number)}; }

SqlArray::SqlArray(SqlValue::Type element_type)
    : element_type_(element_type), encoded_(kArrayHeaderBytes, '\0') {}

void SqlArray::Add(absl::string_view bytes) {
  const uint32_t size = htonl(bytes.size());
  encoded_.append(reinterpret_cast<const char*>(&size), sizeof(size));
  encoded_.append(bytes.data(), bytes.size());
  ++size_;
}

void SqlArray::Add(uint64_t number) { Add(BigEndian(number)); }

SqlValue SqlArray::Finish() && {
  // One dimension, no NULLs, the elements' type, their number, and the index of the first.
  const uint32_t header[] = {htonl(1), 0, htonl(element_type_), htonl(size_), htonl(1)};
  std::memcpy(encoded_.data(), header, kArrayHeaderBytes);
  return {element_type_ == SqlValue::kBytes ? kArrayOfBytes : kArrayOfIntegers,
          std::move(encoded_)};
}

SqlRows::SqlRows(pg_result* result) : result_(result, PQclear) {}

int SqlRows::size() const { return PQntuples(get()); }

absl::string_view SqlRows::text(int row, int column) const {
  return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
}

uint64_t SqlRows::integer(int row, int column) const {
  uint64_t number = 0;
  for (const char byte : text(row, column)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

}  // namespace gcs::storage
