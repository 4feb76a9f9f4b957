#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace google::protobuf {
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace gcs {

// Reads a fuzzer's input as a series of decisions. Past its end, each is the first choice.
class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : rest_(reinterpret_cast<const char*>(data), size) {}

  bool empty() const { return rest_.empty(); }
  // `bound` is at most 256.
  size_t Below(size_t bound);
  std::string Bytes();
  absl::string_view Rest() const { return rest_; }

  // Sets some fields. Ids come from a few of the right length, so that requests meet each other's.
  void Fill(google::protobuf::Message& message, int depth = 0);

 private:
  void Set(google::protobuf::Message& message, const google::protobuf::FieldDescriptor& field,
           int depth);
  std::string TextFor(const google::protobuf::FieldDescriptor& field);
  int64_t Number();

  absl::string_view rest_;
};

}  // namespace gcs
