#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"

namespace gcs {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Code = absl::StatusCode;

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Whether a Status or StatusOr has this code, and a message that contains `text`.
template <typename Result>
testing::AssertionResult Fails(const Result& result, Code code, absl::string_view text = "") {
  const absl::Status& status = StatusOf(result);
  if (status.code() == code && absl::StrContains(status.message(), text)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it is " << status.ToString();
}

// Ends the test, from any depth, if a step that has to work does not.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace gcs

#define EXPECT_OK(result) EXPECT_TRUE(::gcs::Fails(result, ::absl::StatusCode::kOk))
#define EXPECT_FAILS(result, ...) EXPECT_TRUE(::gcs::Fails(result, ::absl::StatusCode::__VA_ARGS__))
