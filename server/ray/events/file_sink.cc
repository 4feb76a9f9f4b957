#include "server/ray/events/file_sink.h"

#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <fstream>

#include "base/log.h"
#include "base/rotation.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {
namespace {

constexpr size_t kEventIdBytes = 18;
constexpr size_t kMaxWaitingBytes = 64 * kMiB;
// What a decoded event takes beyond its encoded size, roughly.
constexpr size_t kEventOverheadBytes = kKiB;
constexpr absl::Duration kPeriod = absl::Milliseconds(50);
constexpr uint64_t kMaxFileBytes = 100 * kMiB;
constexpr int kOlderFiles = 20;

}  // namespace

FileSink::FileSink(const control::Environment& env, const std::string& directory,
                   std::string source)
    : env_(env),
      file_(new File{directory, std::move(source)}),
      hand_over_(env.loop, [this] { HandOver(); }) {}

FileSink::~FileSink() { HandOver(); }

void FileSink::Add(std::unique_ptr<google::protobuf::Message> data) {
  if (file_->waiting_bytes > kMaxWaitingBytes) {
    if (dropped_++ == 0)
      Log(Severity::kWarning, file_->source, " events are dropped, since their file is behind");
    return;
  }
  const size_t bytes = data->ByteSizeLong() + kEventOverheadBytes;
  file_->waiting_bytes += bytes;
  collected_.push_back({env_.random.Bytes(kEventIdBytes), env_.loop.Now(), std::move(data), bytes});
  hand_over_.FireWithin(kPeriod);
}

void FileSink::HandOver() {
  const size_t count = collected_.size();
  if (count == 0) return;
  size_t bytes = 0;
  for (const Event& event : collected_) bytes += event.bytes;
  const bool is_taken = thread_.Post([file = file_, events = std::exchange(collected_, {}), bytes] {
    file->Append(events);
    file->waiting_bytes -= bytes;
  });
  if (is_taken) return;
  file_->waiting_bytes -= bytes;
  dropped_ += count;
}

void FileSink::File::Append(const std::vector<Event>& events) const {
  const auto name = [&](int age) {
    return absl::StrCat(directory, "/event_", source, age == 0 ? "" : absl::StrCat(".", age),
                        ".log");
  };
  std::error_code failed;
  std::filesystem::create_directories(directory, failed);
  if (std::filesystem::file_size(name(0), failed) >= kMaxFileBytes && !failed)
    RotateFiles(name, kOlderFiles);

  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::ofstream file(name(0), std::ios::app);
  for (const Event& event : events) {
    std::string data;
    if (!MessageToJsonString(*event.data, &data, options).ok()) continue;
    file << R"({"event_data":)" << data << R"(,"event_id":")" << Hex(event.id)
         << R"(","source_type":")" << source << R"(","timestamp":)"
         << absl::ToUnixSeconds(event.time) << "}\n";
  }
  if (!file.flush()) Log(Severity::kWarning, "cannot write events to ", name(0));
}

}  // namespace gcs::ray
