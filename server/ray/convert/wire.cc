#include "server/ray/convert/wire.h"

#include "absl/strings/cord.h"

namespace gcs::ray {
namespace {

constexpr char kCodePayload[] = "gcs/ray-code";

}  // namespace

absl::StatusOr<std::string> ReadId(IdKind kind, absl::string_view bytes) {
  if (!bytes.empty() && bytes.size() != kind.size) {
    return Invalid("the ", kind.name, " id has ", bytes.size(), " bytes, not ", kind.size);
  }
  return std::string(bytes.find_first_not_of('\xff') == bytes.npos ? "" : bytes);
}

absl::StatusOr<std::string> RequireId(IdKind kind, absl::string_view bytes) {
  GCS_ASSIGN_OR_RETURN(std::string id, ReadId(kind, bytes));
  if (id.empty()) return Invalid("the ", kind.name, " id is nil");
  return id;
}

absl::Status RayError(Code code, absl::string_view message) {
  absl::Status status = absl::UnknownError(message);
  status.SetPayload(kCodePayload, absl::Cord(std::string(1, static_cast<char>(code))));
  return status;
}

Code CodeOf(const absl::Status& status) {
  if (status.ok()) return Code::kOk;
  if (const auto payload = status.GetPayload(kCodePayload)) return static_cast<Code>((*payload)[0]);
  if (absl::IsNotFound(status)) return Code::kNotFound;
  return absl::IsAlreadyExists(status) ? Code::kAlreadyExists : Code::kInvalid;
}

}  // namespace gcs::ray
