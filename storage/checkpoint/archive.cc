#include "storage/checkpoint/archive.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "storage/blob/http/digests.h"
#include "storage/blob/open.h"

namespace gcs::checkpoint {
namespace {

constexpr char kNamePrefix[] = "checkpoint-";
constexpr char kTimeFormat[] = "%E4Y%m%dT%H%M%SZ";
constexpr char kHere[] = ".";
constexpr char kData[] = "records.zst";
constexpr char kManifest[] = "manifest.json";

// The numbers give the order, since clocks go back and the revisions of two clusters are unrelated.
std::optional<uint64_t> NumberOf(absl::string_view name) {
  if (!absl::ConsumePrefix(&name, kNamePrefix)) return std::nullopt;
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('-', 1));
  uint64_t number = 0;
  absl::Time time;
  const bool is_name = absl::SimpleAtoi(parts.first, &number) &&
                       absl::ParseTime(kTimeFormat, parts.second, &time, nullptr);
  return is_name ? std::optional(number) : std::nullopt;
}

bool NearlyNamesOne(const blob::Url& url) {
  const std::string name = url.name();
  const absl::string_view rest = absl::StripPrefix(name, kNamePrefix);
  return name == kData || name == kManifest ||
         (rest.size() < name.size() && absl::StartsWith(rest, "000"));
}

absl::Status Missing(const char* file, const absl::Status& status) {
  return absl::IsNotFound(status) ? NotFound("it has no ", file) : status;
}

}  // namespace

absl::StatusOr<Archive> Archive::Open(const blob::Url& url, blob::Options options) {
  Archive archive;
  archive.url_ = IsCheckpoint(url) ? url.Parent() : url;
  if (IsCheckpoint(url)) archive.only_ = url.name();
  archive.is_cancelled_ = options.is_cancelled;
  GCS_ASSIGN_OR_RETURN(archive.store_, blob::Open(archive.url_, std::move(options)));
  return archive;
}

bool Archive::IsCheckpoint(const blob::Url& url) { return NumberOf(url.name()).has_value(); }

std::string Archive::UrlOf(const std::string& name) const {
  return name == kHere ? location() : url_.WithKey(url_.prefix() + name).ToString();
}

std::string Archive::KeyOf(const std::string& name, const char* file) const {
  return absl::StrCat(url_.prefix(), name == kHere ? "" : name + "/", file);
}

absl::StatusOr<std::vector<Archive::Entry>> Archive::Scan() const {
  const auto objects = store_->List(url_.prefix() + kNamePrefix);
  GCS_RETURN_IF_ERROR(Within("cannot list " + location(), objects.status()));
  std::vector<Entry> entries;
  for (const blob::Object& object : *objects) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripPrefix(object.key, url_.prefix()), absl::MaxSplits('/', 1));
    const auto& [name, file] = parts;
    const std::optional<uint64_t> number = NumberOf(name);
    if (!number) continue;
    if (entries.empty() || entries.back().name != name) entries.push_back({*number, name, false});
    entries.back().has_manifest |= file == kManifest;
  }
  std::ranges::sort(entries, std::greater(),
                    [](const Entry& entry) { return std::tie(entry.number, entry.name); });
  return entries;
}

absl::StatusOr<std::vector<std::string>> Archive::List() const {
  if (!only_.empty()) return std::vector{only_};
  GCS_ASSIGN_OR_RETURN(const std::vector<Entry> entries, Scan());
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.has_manifest) names.push_back(entry.name);
  }
  if (!names.empty()) return names;
  const absl::Status here = store_->SizeOf(KeyOf(kHere, kManifest)).status();
  if (here.ok()) return std::vector<std::string>{kHere};
  if (absl::IsUnavailable(here)) return Within("cannot list " + location(), here);
  if (!NearlyNamesOne(url_)) return names;
  return NotFound(location(), " is no checkpoint; `gcsctl checkpoint list` gives their URLs");
}

absl::StatusOr<Manifest> Archive::ReadManifest(const std::string& name) const {
  const absl::StatusOr<std::string> text = store_->GetBytes(KeyOf(name, kManifest), kMiB);
  GCS_RETURN_IF_ERROR(Missing(kManifest, text.status()));
  GCS_ASSIGN_OR_RETURN(Manifest manifest, Manifest::Decode(*text));
  manifest.name = name;
  return manifest;
}

absl::Status Archive::Read(const Manifest& manifest, PageSink pages) const {
  Decoder decoder(pages);
  blob::Sha256 sum;
  uint64_t size = 0;
  const auto take = [&](absl::string_view bytes) {
    if (is_cancelled_()) return absl::CancelledError("it was cancelled");
    size += bytes.size();
    sum.Add(bytes);
    return decoder.Write(bytes);
  };
  GCS_RETURN_IF_ERROR(Missing(kData, store_->Get(KeyOf(manifest.name, kData), take)));
  if (size < manifest.size) {
    return DataLoss("its data is truncated: it has ", size, " of ", manifest.size, " bytes");
  }
  if (sum.Hex() != manifest.sha256 || decoder.records() != manifest.records) {
    return DataLoss("its data is damaged: the checksum is not that in its manifest");
  }
  return decoder.Finish();
}

absl::StatusOr<Manifest> Archive::Verify(const std::string& name) const {
  GCS_ASSIGN_OR_RETURN(Manifest manifest, ReadManifest(name));
  GCS_RETURN_IF_ERROR(Read(manifest, [](const storage::Batch&) { return absl::OkStatus(); }));
  return manifest;
}

absl::StatusOr<std::optional<Manifest>> Archive::VerifyNewest() const {
  GCS_ASSIGN_OR_RETURN(const std::vector<std::string> names, List());
  if (names.empty()) return std::optional<Manifest>();
  const absl::StatusOr<Manifest> newest = Verify(names.front());
  if (newest.ok()) return std::optional(*newest);

  std::string advice = "there is no good one beside it";
  for (const Entry& other : Scan().value_or(std::vector<Entry>())) {
    if (!other.has_manifest || other.name == names.front()) continue;
    const absl::Status status = Verify(other.name).status();
    if (status.ok()) advice = "the last good one is " + UrlOf(other.name);
    if (absl::IsUnavailable(status)) advice = "those beside it cannot be read either";
    if (status.ok() || absl::IsUnavailable(status)) break;
  }
  return Error(newest.status().code(), UrlOf(names.front()), ": ", newest.status().message(), "; ",
               advice);
}

absl::StatusOr<Manifest> Archive::Write(Manifest manifest, PageSource pages, uint64_t plain_size,
                                        absl::FunctionRef<absl::Status()> confirm) const {
  GCS_ASSIGN_OR_RETURN(const std::vector<Entry> entries, Scan());
  manifest.name =
      absl::StrFormat("%s%08d-%s", kNamePrefix, entries.empty() ? 1 : entries.front().number + 1,
                      absl::FormatTime(kTimeFormat, manifest.time, absl::UTCTimeZone()));
  const std::string context = "cannot write " + UrlOf(manifest.name);
  Encoder encoder(pages);
  blob::Sha256 sum;
  const auto read = [&](absl::Span<char> buffer) -> absl::StatusOr<size_t> {
    if (is_cancelled_()) return absl::CancelledError("it was cancelled");
    GCS_ASSIGN_OR_RETURN(const size_t count, encoder.Read(buffer));
    sum.Add({buffer.data(), count});
    manifest.size += count;
    return count;
  };
  const blob::PutOptions create{.create_only = true, .expected_size = plain_size};
  GCS_RETURN_IF_ERROR(Within(context, store_->Put(KeyOf(manifest.name, kData), read, create)));
  manifest.records = encoder.records();
  manifest.sha256 = sum.Hex();
  GCS_RETURN_IF_ERROR(Within(context, confirm()));
  GCS_RETURN_IF_ERROR(Within(
      context, store_->PutBytes(KeyOf(manifest.name, kManifest), manifest.Encode(), create)));
  return manifest;
}

absl::Status Archive::Prune(size_t keep) const {
  GCS_ASSIGN_OR_RETURN(const std::vector<Entry> entries, Scan());
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (entry.has_manifest ? kept++ < keep : kept == 0) continue;
    // The manifest goes first, so that what is left is no checkpoint.
    for (const char* file : {kManifest, kData}) {
      GCS_RETURN_IF_ERROR(
          Within("cannot delete " + UrlOf(entry.name), store_->Delete(KeyOf(entry.name, file))));
    }
  }
  return absl::OkStatus();
}

}  // namespace gcs::checkpoint
