#include "storage/redis/link.h"

#include <hiredis/hiredis.h>

#include <array>

#include "base/limits.h"
#include "base/status.h"

namespace gcs::storage {

bool RedisReply::is_error() const { return reply_ && reply_->type == REDIS_REPLY_ERROR; }

absl::string_view RedisReply::text() const {
  return reply_ && reply_->str != nullptr ? absl::string_view(reply_->str, reply_->len) : "";
}

int64_t RedisReply::integer() const { return reply_ ? reply_->integer : 0; }

size_t RedisReply::size() const { return reply_ ? reply_->elements : 0; }

RedisReply RedisReply::operator[](size_t i) const {
  if (i >= size()) return RedisReply(nullptr);
  return RedisReply({reply_, reply_->element[i]});
}

absl::string_view RedisReply::Field(absl::string_view name) const {
  for (size_t i = 0; i + 1 < size(); i += 2) {
    if ((*this)[i].text() == name) return (*this)[i + 1].text();
  }
  return "";
}

RedisReader::RedisReader() : reader_(redisReaderCreate(), redisReaderFree) {}

void RedisReader::Feed(absl::string_view bytes) {
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
}

absl::StatusOr<std::optional<RedisReply>> RedisReader::Next() {
  void* reply = nullptr;
  if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) return Unavailable(reader_->errstr);
  if (reply == nullptr) return std::nullopt;
  return RedisReply({static_cast<redisReply*>(reply), freeReplyObject});
}

void RedisLink::Send(RedisCommand command) {
  absl::StrAppend(&unsent_, "*", command.size(), "\r\n");
  for (const absl::string_view argument : command) {
    absl::StrAppend(&unsent_, "$", argument.size(), "\r\n", argument, "\r\n");
  }
}

absl::Status RedisLink::Flush() {
  GCS_RETURN_IF_ERROR(socket_.Write(unsent_));
  unsent_.clear();
  return absl::OkStatus();
}

absl::StatusOr<RedisReply> RedisLink::Receive() {
  GCS_RETURN_IF_ERROR(Flush());
  std::array<char, 64 * kKiB> buffer;
  for (;;) {
    GCS_ASSIGN_OR_RETURN(std::optional<RedisReply> reply, reader_.Next());
    if (reply) return *std::move(reply);
    GCS_ASSIGN_OR_RETURN(const size_t count, socket_.Read(absl::MakeSpan(buffer)));
    reader_.Feed({buffer.data(), count});
  }
}

}  // namespace gcs::storage
