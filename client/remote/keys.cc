#include "accessors/key_value_accessor.h"
#include "base/bytes.h"
#include "client/internal/terms.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

v1::ListKeysRequest MakeList(std::string name_space, std::string prefix, bool keys_only) {
  v1::ListKeysRequest request;
  request.set_namespace_(std::move(name_space));
  request.set_prefix(std::move(prefix));
  request.set_keys_only(keys_only);
  return request;
}

v1::WatchKeysRequest MakeWatch(std::string name_space, std::string key, bool prefix) {
  v1::WatchKeysRequest request;
  request.set_namespace_(std::move(name_space));
  request.set_key(std::move(key));
  request.set_prefix(prefix);
  return request;
}

bool NeedsApi2(const v1::PutKeyRequest& put) {
  return put.keep_lifetime() || !put.lifetime().session_id().empty();
}

std::string SessionSubject(const std::string& session_id) {
  return "session " + Printable(session_id);
}

class RemoteKeys final : public KeyValueAccessor {
 public:
  explicit RemoteKeys(Stub stub) : stub_(std::move(stub)) {}

  void AsyncGet(std::string name_space, std::string key, Callback<v1::KeyValue> done) override {
    v1::GetKeyRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_key(std::move(key));
    stub_.Get(request, &v1::GetKeyReply::mutable_entry, std::move(done));
  }

  void AsyncMultiGet(std::string name_space, std::vector<std::string> keys,
                     Callback<std::vector<v1::KeyValue>> done) override {
    v1::MultiGetKeysRequest request;
    request.set_namespace_(std::move(name_space));
    for (std::string& key : keys) request.add_keys(std::move(key));
    stub_.Send<v1::MultiGetKeysReply>(request, std::move(done), [](v1::MultiGetKeysReply& reply) {
      return Stub::ToVector(*reply.mutable_entries());
    });
  }

  void AsyncPut(std::string name_space, std::string key, std::string value, PutOptions options,
                Callback<PutResult> done) override {
    const v1::PutKeyRequest request =
        MakePut(std::move(name_space), std::move(key), std::move(value), std::move(options));
    stub_.NeedingApi2(NeedsApi2(request))
        .Send<v1::PutKeyReply>(request, std::move(done), [](const v1::PutKeyReply& reply) {
          return PutResult{reply.revision(), reply.created()};
        });
  }

  void AsyncRenew(std::string name_space, std::string key, Revision if_revision,
                  StatusCallback done) override {
    v1::RenewKeyRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_key(std::move(key));
    request.set_if_revision(if_revision);
    stub_.Send(request, std::move(done));
  }

  void AsyncDelete(std::string name_space, std::string key, v1::KeyCondition condition,
                   Callback<bool> done) override {
    stub_.Send<v1::DeleteKeyReply>(
        MakeDelete(std::move(name_space), std::move(key), std::move(condition)), std::move(done),
        &v1::DeleteKeyReply::deleted);
  }

  void AsyncDeletePrefix(std::string name_space, std::string prefix,
                         Callback<uint64_t> done) override {
    v1::DeletePrefixRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_prefix(std::move(prefix));
    stub_.Send<v1::DeletePrefixReply>(request, std::move(done), &v1::DeletePrefixReply::deleted);
  }

  void AsyncTransact(KeyTransaction transaction, Callback<Revision> done) override {
    const bool needs_api_2 = std::ranges::any_of(transaction.request().operations(), NeedsApi2,
                                                 &v1::TransactRequest::Operation::put);
    stub_.NeedingApi2(needs_api_2).Write<v1::TransactReply>(transaction.request(), std::move(done));
  }

  void AsyncList(std::string name_space, std::string prefix, PageOptions page,
                 Callback<Page<v1::KeyValue>> done) override {
    stub_.List(MakeList(std::move(name_space), std::move(prefix), /*keys_only=*/false),
               std::move(page), &v1::ListKeysReply::mutable_entries, std::move(done));
  }

  void AsyncListKeys(std::string name_space, std::string prefix, PageOptions page,
                     Callback<Page<v1::KeyValue>> done) override {
    stub_.List(MakeList(std::move(name_space), std::move(prefix), /*keys_only=*/true),
               std::move(page), &v1::ListKeysReply::mutable_entries, std::move(done));
  }

  void AsyncListRange(std::string name_space, KeyRange range, PageOptions page,
                      Callback<Page<v1::KeyValue>> done) override {
    v1::ListKeysRequest request =
        MakeList(std::move(name_space), std::move(range.prefix), range.keys_only);
    const bool needs_api_2 = !range.start.empty() || !range.end.empty() || range.reverse;
    request.set_start(std::move(range.start));
    request.set_end(std::move(range.end));
    request.set_reverse(range.reverse);
    stub_.NeedingApi2(needs_api_2)
        .List(std::move(request), std::move(page), &v1::ListKeysReply::mutable_entries,
              std::move(done));
  }

  void AsyncListNamespaces(PageOptions page, Callback<Page<v1::NamespaceUsage>> done) override {
    stub_.List(v1::ListNamespacesRequest(), std::move(page),
               &v1::ListNamespacesReply::mutable_namespaces, std::move(done));
  }

  void AsyncOpenSession(std::string name_space, absl::Duration ttl,
                        Callback<KeySession> done) override {
    v1::OpenKeySessionRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_ttl_ms(absl::ToInt64Milliseconds(ttl));
    const auto keep = [&engine = stub_.engine()](const v1::OpenKeySessionReply& reply,
                                                 absl::Duration called) {
      const v1::KeySession& session = reply.session();
      v1::RenewKeySessionRequest renew;
      renew.set_session_id(session.id());
      return KeySession{session.id(),
                        engine.terms().Start({SessionSubject(session.id()), CallFor(renew),
                                              absl::Milliseconds(session.ttl_ms()), called})};
    };
    stub_.Begin<v1::OpenKeySessionReply>(request, std::move(done), keep);
  }

  void AsyncCloseSession(std::string session_id, StatusCallback done) override {
    // The term has to end before the keys do.
    stub_.engine().RunOnLoop([&engine = stub_.engine(), subject = SessionSubject(session_id)] {
      engine.terms().End(subject, absl::CancelledError("the session was closed"));
    });
    v1::CloseKeySessionRequest request;
    request.set_session_id(std::move(session_id));
    stub_.Send(request, std::move(done));
  }

  Subscription AsyncSubscribe(std::string name_space, std::string key, SubscribeOptions options,
                              ChangeCallback<v1::KeyValue> on_change,
                              StatusCallback done) override {
    return stub_.Subscribe(MakeWatch(std::move(name_space), std::move(key), /*prefix=*/false),
                           std::move(options), std::move(on_change), std::move(done));
  }

  Subscription AsyncSubscribePrefix(std::string name_space, std::string prefix,
                                    SubscribeOptions options,
                                    ChangeCallback<v1::KeyValue> on_change,
                                    StatusCallback done) override {
    return stub_.Subscribe(MakeWatch(std::move(name_space), std::move(prefix), /*prefix=*/true),
                           std::move(options), std::move(on_change), std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<KeyValueAccessor> MakeKeys(const Stub& stub) {
  return std::make_shared<RemoteKeys>(stub);
}

}  // namespace gcs::client
