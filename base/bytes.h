#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs {

// Eight bytes that sort as the number does.
std::string BigEndian(uint64_t number);
// Reads the first eight of `bytes`, which must have that many.
uint64_t FromBigEndian(absl::string_view bytes);

// `bytes` after their two-byte length, so that what follows cannot be mistaken for a part of them.
std::string Delimited(absl::string_view bytes);
void AppendDelimited(absl::string_view bytes, std::string& out);
// What follows the delimited bytes with which `text` must start.
absl::string_view AfterDelimited(absl::string_view text);

bool IsUtf8(absl::string_view bytes);

// `bytes` themselves if they are UTF-8 text without control characters, and otherwise "0x" and
// their hex digits. FromPrintable is the inverse.
std::string Printable(absl::string_view bytes);
absl::StatusOr<std::string> FromPrintable(absl::string_view text);

// A short, printable form of an id or key, for error messages.
std::string Quoted(absl::string_view bytes);

}  // namespace gcs
