#include "server/ray/transport/head_tag.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

absl::StatusOr<HeadTag> HeadTag::Parse(absl::string_view text) {
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(text, ':');
  HeadTag tag{FromPrintable(absl::StrCat("0x", parts.first)).value_or("")};
  if (tag.node_id.size() == kNodeId.size && absl::SimpleAtoi(parts.second, &tag.server_pid))
    return tag;
  return Invalid("the head's tag ", Quoted(text), " is not NODE_ID:PID");
}

std::string HeadTag::ToString() const { return absl::StrCat(Hex(node_id), ":", server_pid); }

}  // namespace gcs::ray
