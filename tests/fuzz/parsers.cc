// An input's first byte picks a parser, which gets the rest.

#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/check.h"
#include "base/command_line.h"
#include "base/log.h"
#include "base/program.h"
#include "base/random.h"
#include "cli/arguments.h"
#include "proto/label_selector.h"
#include "proto/ray_release.h"
#include "server/app/core.h"
#include "server/ray/config/settings.h"
#include "storage/blob/aws/config_file.h"
#include "storage/blob/http/documents.h"
#include "storage/blob/url.h"
#include "storage/checkpoint/codec.h"
#include "storage/checkpoint/manifest.h"
#include "storage/local/memory_backend.h"
#include "storage/redis/connection.h"
#include "storage/redis/layout.h"
#include "testing/manual_loop.h"
#include "tests/fuzz/choices.h"

namespace gcs {
namespace {

void ParseUrl(const std::string& text) {
  const absl::StatusOr<storage::StoreUrl> url = storage::ParseStoreUrl(text);
  if (url.ok() && std::holds_alternative<storage::RedisUrl>(*url)) {
    std::get<storage::RedisUrl>(*url).ToString();
  }
  if (const absl::StatusOr<HostPort> address = HostPort::Parse(text); address.ok()) {
    const absl::StatusOr<HostPort> again = HostPort::Parse(address->ToString());
    GCS_CHECK(again.ok() && again->host == address->host && again->port == address->port);
  }
}

void ParseArguments(const std::string& text) {
  GCS_CHECK(FromPrintable(Printable(text)).value_or("an error") == text);
  FromPrintable(text).IgnoreError();
  std::optional<v1::Cursor> cursor;
  cli::IntoCursor(cursor)(text).IgnoreError();
  absl::Duration duration;
  ParseValue(text, duration).IgnoreError();
  LabelRule::Parse(text).ToString();
}

void ParseRaySettings(const std::string& text) {
  RayRelease::Parse(text).IgnoreError();
  ray::Settings::Decode(text).IgnoreError();
  const auto none = [](const std::string& /*name*/) { return std::optional<std::string>(); };
  const auto all = [&](const std::string& /*name*/) { return std::optional(text); };
  for (const auto& settings : {ray::Settings::Make(RayRelease::Newest(), "session", text, none),
                               ray::Settings::Make(RayRelease::Newest(), text, "", all)}) {
    if (settings.ok()) GCS_CHECK(ray::Settings::Decode(settings->Encode()).ok());
  }
}

// The lines of the text become the elements of a well-formed reply, since the protocol's own parser
// is hiredis's.
void ParseRedisReplies(const std::string& text) {
  storage::RedisFacts::Parse(text);
  storage::RedisRedirection::Parse(text);
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  std::string bytes = absl::StrCat("*3\r\n:1\r\n:5\r\n*", lines.size(), "\r\n");
  for (const absl::string_view line : lines) {
    absl::StrAppend(&bytes, "$", line.size(), "\r\n", line, "\r\n");
  }
  storage::RedisReader reader;
  reader.Feed(bytes);
  const storage::RedisReply reply = **reader.Next();
  storage::ParseHead(reply, "run id").IgnoreError();
  storage::ParseLogEntry(reply[2]).IgnoreError();
}

void LoadRecords(const std::string& text) {
  storage::MemoryContents contents{.revision = 1};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<std::string, std::string> record = absl::StrSplit(line, '=');
    contents.records[record.first] = BigEndian(1) + record.second;
  }
  ManualLoop loop;
  Random random(1);
  Core::Load(loop, random, {loop, loop}, storage::OpenMemory(loop, &contents), {}, {})
      .IgnoreError();
}

void ParseCloudTexts(const std::string& text) {
  if (const absl::StatusOr<blob::Url> url = blob::Url::Parse(text); url.ok()) {
    GCS_CHECK(blob::Url::Parse(url->ToString()).value_or(blob::Url()).key == url->key);
  }
  GCS_CHECK(blob::PercentDecode(blob::PercentEncode(text)) == text);
  blob::PercentDecode(text);
  blob::Endpoint::Parse(text, "it").IgnoreError();
  blob::ParseAwsFile(text).IgnoreError();
  blob::SplitWords(text).IgnoreError();
  blob::Document::FromXml(text).IgnoreError();
  checkpoint::Manifest::Decode(text).IgnoreError();
}

// As it is, and as the content of a frame that is not compressed.
void ParseCheckpoint(const std::string& text) {
  const auto block = static_cast<uint32_t>(std::min<size_t>(text.size(), 65'535) << 3 | 1);
  std::string framed("\x28\xB5\x2F\xFD\0\x58", 6);
  for (int shift = 0; shift < 24; shift += 8) framed += static_cast<char>(block >> shift);
  const auto discard = [](const storage::Batch& /*page*/) { return absl::OkStatus(); };
  for (const std::string& data : {text, framed + text}) {
    checkpoint::Decoder decoder(discard);
    if (decoder.Write(data).ok()) decoder.Finish().IgnoreError();
  }
}

}  // namespace
}  // namespace gcs

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  gcs::SetUpProgram();
  gcs::SetLogSink([](gcs::Severity /*severity*/, absl::string_view /*line*/) {});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr void (*kParsers[])(const std::string&) = {
      gcs::ParseUrl,    gcs::ParseArguments,  gcs::ParseRaySettings, gcs::ParseRedisReplies,
      gcs::LoadRecords, gcs::ParseCloudTexts, gcs::ParseCheckpoint};
  gcs::Choices choices(data, size);
  const auto parse = kParsers[choices.Below(std::size(kParsers))];
  parse(std::string(choices.Rest()));
  return 0;
}
