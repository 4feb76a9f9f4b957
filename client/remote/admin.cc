#include "accessors/admin_accessor.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

class RemoteAdmin final : public AdminAccessor {
 public:
  explicit RemoteAdmin(Stub stub) : stub_(std::move(stub)) {}

  void AsyncGetStatus(Callback<v1::ServerStatus> done) override {
    stub_.Get(v1::GetStatusRequest(), &v1::GetStatusReply::mutable_status, std::move(done));
  }

  void AsyncCreateCheckpoint(Callback<v1::Checkpoint> done) override {
    stub_.Get(v1::CreateCheckpointRequest(), &v1::CreateCheckpointReply::mutable_checkpoint,
              std::move(done));
  }

  void AsyncHandOver(const v1::ServerStatus& leader, StatusCallback done) override {
    v1::HandOverRequest request;
    request.set_start_time_ms(leader.start_time_ms());
    stub_.Send(request, std::move(done));
  }

  void AsyncFindIds(std::string table, std::string prefix,
                    Callback<std::vector<std::string>> done) override {
    v1::FindIdsRequest request;
    request.set_table(std::move(table));
    request.set_prefix(std::move(prefix));
    stub_.Send<v1::FindIdsReply>(request, std::move(done), [](v1::FindIdsReply& reply) {
      return Stub::ToVector(*reply.mutable_ids());
    });
  }

  void AsyncGetHistory(v1::GetHistoryRequest request, Callback<v1::GetHistoryReply> done) override {
    stub_.Send<v1::GetHistoryReply>(request, std::move(done),
                                    [](v1::GetHistoryReply& reply) { return std::move(reply); });
  }

  void AsyncListTimeline(v1::HistoryFilter filter, bool newest_first, PageOptions page,
                         Callback<Page<v1::HistoryEvent>> done) override {
    v1::ListHistoryEventsRequest request;
    *request.mutable_filter() = std::move(filter);
    request.set_reverse(newest_first);
    stub_.List(std::move(request), std::move(page), &v1::ListHistoryEventsReply::mutable_events,
               std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<AdminAccessor> MakeAdmin(const Stub& stub) {
  return std::make_shared<RemoteAdmin>(stub);
}

}  // namespace gcs::client
