#include "storage/checkpoint/manifest.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "base/compat.h"
#include "base/status.h"
#include "storage/blob/http/digests.h"
#include "storage/blob/http/documents.h"

namespace gcs::checkpoint {
namespace {

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

// Of the values and not of the text, which a tool that copies it may lay out anew.
std::string Checksum(const Manifest& manifest, uint64_t format) {
  return blob::Sha256()
      .Add(absl::StrCat(format, " ", absl::BytesToHexString(manifest.cluster_id), " ",
                        manifest.revision, " ", TimeText(manifest.time), " ",
                        manifest.is_final ? "true " : "false ", manifest.records, " ",
                        manifest.size, " ", manifest.sha256))
      .Hex();
}

absl::StatusOr<Manifest> Parse(absl::string_view text) {
  GCS_ASSIGN_OR_RETURN(const blob::Document fields, blob::Document::FromJson(text));
  GCS_ASSIGN_OR_RETURN(const uint64_t format, fields["format"].ToNumber());
  if (format > storage::kFormatVersion) {
    return FailedPrecondition("it has format version ", format, " and this program reads up to ",
                              storage::kFormatVersion, "; use a newer one");
  }
  const std::string& id = fields["cluster_id"].text();
  if (id.size() % 2 != 0 || !std::ranges::all_of(id, absl::ascii_isxdigit)) {
    return Invalid("cluster_id is not in hex");
  }
  const std::string& final = fields["final"].text();
  if (final != "true" && final != "false") return Invalid("final is not true or false");
  Manifest manifest{.cluster_id = compat::HexToBytes(id),
                    .is_final = final == "true",
                    .sha256 = fields["sha256"].text()};
  GCS_ASSIGN_OR_RETURN(manifest.revision, fields["revision"].ToNumber());
  GCS_ASSIGN_OR_RETURN(manifest.time, fields["time"].ToTime());
  GCS_ASSIGN_OR_RETURN(manifest.records, fields["records"].ToNumber());
  GCS_ASSIGN_OR_RETURN(manifest.size, fields["size"].ToNumber());
  if (fields["checksum"].text() == Checksum(manifest, format)) return manifest;
  return Invalid("its checksum is wrong");
}

}  // namespace

absl::StatusOr<Manifest> Manifest::Decode(absl::string_view text) {
  absl::StatusOr<Manifest> manifest = Parse(text);
  if (!absl::IsInvalidArgument(manifest.status())) return manifest;
  return DataLoss("its manifest is damaged: ", manifest.status().message());
}

std::string Manifest::Encode() const {
  return absl::StrFormat(R"({
  "format": %d,
  "cluster_id": "%s",
  "revision": %d,
  "time": "%s",
  "final": %s,
  "records": %d,
  "size": %d,
  "sha256": "%s",
  "checksum": "%s"
}
)",
                         storage::kFormatVersion, absl::BytesToHexString(cluster_id), revision,
                         TimeText(time), is_final ? "true" : "false", records, size, sha256,
                         Checksum(*this, storage::kFormatVersion));
}

}  // namespace gcs::checkpoint
