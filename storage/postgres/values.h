#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct pg_result;

// The parameters and results of statements, in PostgreSQL's binary format.
namespace gcs::storage {

struct SqlValue {
  // The numbers are PostgreSQL's.
  enum Type : uint32_t { kBytes = 17, kInteger = 20, kText = 25 };

  static SqlValue Integer(uint64_t number);
  static SqlValue Text(absl::string_view text) { return {kText, std::string(text)}; }
  static SqlValue Bytes(absl::string_view bytes) { return {kBytes, std::string(bytes)}; }

  uint32_t type;
  std::string encoded;
};

// Builds an array of bytea or of bigint.
class SqlArray {
 public:
  explicit SqlArray(SqlValue::Type element_type);

  void Add(absl::string_view bytes);
  void Add(uint64_t number);
  SqlValue Finish() &&;

 private:
  const SqlValue::Type element_type_;
  uint32_t size_ = 0;
  std::string encoded_;
};

class SqlRows {
 public:
  // It takes ownership. Null has no rows.
  explicit SqlRows(pg_result* result = nullptr);

  int size() const;
  // Of a text or a bytea. NULL reads as empty.
  absl::string_view text(int row, int column) const;
  // Of an integer or a boolean. NULL reads as zero.
  uint64_t integer(int row, int column) const;

  const pg_result* get() const { return result_.get(); }

 private:
  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

}  // namespace gcs::storage
