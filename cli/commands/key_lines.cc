#include "cli/commands/key_lines.h"

#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr char kBase64[] = "_base64";

// Null unless the name is that of a field of bytes.
std::string* BytesNamed(absl::string_view name, v1::KeyValue& entry) {
  if (name == "namespace") return entry.mutable_namespace_();
  if (name == "key") return entry.mutable_key();
  if (name == "value") return entry.mutable_value();
  if (name == "node_id") return entry.mutable_lifetime()->mutable_node_id();
  if (name == "job_id") return entry.mutable_lifetime()->mutable_job_id();
  return name == "session_id" ? entry.mutable_lifetime()->mutable_session_id() : nullptr;
}

absl::Status ReadField(absl::string_view name, const Json& value, v1::KeyValue& entry) {
  if (name == "ttl_ms") {
    if (!value.is_number_unsigned()) return Invalid("ttl_ms is not a whole number");
    entry.mutable_lifetime()->set_ttl_ms(value);
    return absl::OkStatus();
  }
  std::string* bytes = BytesNamed(absl::StripSuffix(name, kBase64), entry);
  if (bytes == nullptr)
    return Invalid("there is no field ", Quoted(name), "; give what `kv export` writes");
  if (!value.is_string()) return Invalid(name, " is not a string");
  const auto& text = value.get_ref<const std::string&>();
  if (!absl::EndsWith(name, kBase64)) {
    *bytes = text;
  } else if (!absl::Base64Unescape(text, bytes)) {
    return Invalid(name, " is not Base64");
  }
  return absl::OkStatus();
}

}  // namespace

std::string ToExportLine(const v1::KeyValue& entry) {
  Json line;
  const auto add = [&](const std::string& name, const std::string& bytes) {
    const bool is_text = IsUtf8(bytes) && bytes.find('\0') == std::string::npos;
    line[is_text ? name : name + kBase64] = is_text ? bytes : absl::Base64Escape(bytes);
  };
  add("namespace", entry.namespace_());
  add("key", entry.key());
  add("value", entry.value());
  const v1::KeyLifetime& lifetime = entry.lifetime();
  if (lifetime.ttl_ms() != 0) line["ttl_ms"] = lifetime.ttl_ms();
  if (!lifetime.node_id().empty()) add("node_id", lifetime.node_id());
  if (!lifetime.job_id().empty()) add("job_id", lifetime.job_id());
  if (!lifetime.session_id().empty()) add("session_id", lifetime.session_id());
  return line.dump();
}

absl::StatusOr<v1::KeyValue> FromExportLine(absl::string_view line) {
  const Json fields = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!fields.is_object())
    return Invalid("it is not a JSON object in UTF-8, as `kv export` writes");
  v1::KeyValue entry;
  for (const auto& field : fields.items())
    GCS_RETURN_IF_ERROR(ReadField(field.key(), field.value(), entry));
  for (const std::string name : {"key", "value"}) {
    if (fields.contains(name) == fields.contains(name + kBase64))
      return Invalid("it needs either ", name, " or ", name, kBase64);
  }
  if (entry.key().empty()) return Invalid("its key is empty");
  return entry;
}

}  // namespace gcs::cli
