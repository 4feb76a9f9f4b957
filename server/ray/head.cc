#include "server/ray/head.h"

#include <unistd.h>

#include "ray/node.pb.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {

const google::protobuf::Message& ReleaseQuestion() {
  return wire::CheckAliveRequest::default_instance();
}

absl::Status CheckLeadersRelease(const Settings& settings, const std::string& answer) {
  GCS_ASSIGN_OR_RETURN(const RayRelease leader,
                       RayRelease::Parse(Unpack<wire::CheckAliveReply>(answer).ray_version()));
  return settings.release.CheckIsServedAs(leader);
}

std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings) {
  std::vector<v1::PutKeyRequest> puts(settings.session_name.empty() ? 1 : 2);
  puts[0].set_key("gcs_pid");
  puts[0].set_value(absl::StrCat(getpid()));
  if (settings.session_name.empty()) return puts;
  // A head that could not read the old name makes up another, and then insists that it is stored.
  puts[1].set_namespace_("session");
  puts[1].set_key("session_name");
  puts[1].set_value(settings.session_name);
  puts[1].mutable_condition()->set_exists(true);
  return puts;
}

}  // namespace gcs::ray
