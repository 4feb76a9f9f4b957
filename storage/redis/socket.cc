#include "storage/redis/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "base/host_certificates.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

const char* OrNull(const std::string& path) { return path.empty() ? nullptr : path.c_str(); }

bool IsNumeric(const char* host) {
  in6_addr unused{};
  return inet_pton(AF_INET, host, &unused) == 1 || inet_pton(AF_INET6, host, &unused) == 1;
}

// Why the last call of OpenSSL or of the system failed.
std::string LastError() {
  const int error = errno;
  const auto queued = ERR_get_error();
  ERR_clear_error();
  if (queued != 0 && !ERR_SYSTEM_ERROR(queued) && ERR_reason_error_string(queued) != nullptr) {
    return ERR_reason_error_string(queued);
  }
  const int cause = ERR_SYSTEM_ERROR(queued) ? ERR_GET_REASON(queued) : error;
  if (cause == EAGAIN || cause == EINPROGRESS) return "it did not answer in time";
  return cause == 0 ? "it closed the connection" : std::generic_category().message(cause);
}

absl::Status LoadFiles(const RedisTls& tls, SSL_CTX* context) {
  if (tls.ca_file.empty() && tls.ca_directory.empty()) {
    // Either may be absent. The folder is $SSL_CERT_DIR, if that is set.
    SSL_CTX_set_default_verify_dir(context);
    if (SSL_CTX_load_verify_file(context, HostCaFile().c_str()) != 1) ERR_clear_error();
  } else if (SSL_CTX_load_verify_locations(context, OrNull(tls.ca_file),
                                           OrNull(tls.ca_directory)) != 1) {
    return Invalid("cannot load ", tls.ca_file, tls.ca_directory, ": ", LastError());
  }
  if (tls.certificate.empty()) return absl::OkStatus();
  if (SSL_CTX_use_certificate_chain_file(context, tls.certificate.c_str()) == 1 &&
      SSL_CTX_use_PrivateKey_file(context, tls.key.c_str(), SSL_FILETYPE_PEM) == 1) {
    return absl::OkStatus();
  }
  return Invalid("cannot load ", tls.certificate, " and its key: ", LastError());
}

// Makes the call again after a signal. With a timeout on the socket, even SIGSTOP interrupts it.
template <typename Call>
auto Persist(Call call) {
  for (;;) {
    errno = 0;
    const auto result = call();
    if (result > 0 || errno != EINTR) return result;
  }
}

}  // namespace

void Socket::Free::operator()(ssl_st* session) const { SSL_free(session); }

absl::StatusOr<Socket> Socket::Connect(const HostPort& address, const std::optional<RedisTls>& tls,
                                       absl::Duration patience) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), absl::StrCat(address.port).c_str(), &hints, &found);
  if (error != 0) return Unavailable(gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const timeval timeout = absl::ToTimeval(patience);
  const int on = 1;
  std::string failure;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    Socket result;
    result.socket_ = FileDescriptor(socket(one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int fd = result.socket_.get();
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (connect(fd, one->ai_addr, one->ai_addrlen) != 0) {
      failure = LastError();
      continue;
    }
    if (tls) GCS_RETURN_IF_ERROR(result.StartTls(*tls, address.host));
    return result;
  }
  return Unavailable(failure);
}

absl::Status Socket::StartTls(const RedisTls& tls, const std::string& host) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  if (!context) return Unavailable(LastError());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  GCS_RETURN_IF_ERROR(LoadFiles(tls, context.get()));
  session_.reset(SSL_new(context.get()));
  SSL* session = session_.get();
  const char* name = OrNull(tls.server_name);
  if (name == nullptr && !tls.accepts_any_name) name = host.c_str();
  if (session == nullptr || SSL_set_fd(session, socket_.get()) != 1 ||
      (name != nullptr && ((!IsNumeric(name) && SSL_set_tlsext_host_name(session, name) != 1) ||
                           SSL_set1_host(session, name) != 1))) {
    return Unavailable(LastError());
  }
  if (Persist([&] { return SSL_connect(session); }) == 1) return absl::OkStatus();
  const std::string cause = LastError();
  const auto verdict = SSL_get_verify_result(session);
  return Unavailable("TLS: ",
                     verdict == X509_V_OK ? cause : X509_verify_cert_error_string(verdict));
}

absl::Status Socket::Write(absl::string_view bytes) {
  while (!bytes.empty()) {
    const int size = static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX));
    const ssize_t count = Persist([&]() -> ssize_t {
      return session_ ? SSL_write(session_.get(), bytes.data(), size)
                      : send(socket_.get(), bytes.data(), size, MSG_NOSIGNAL);
    });
    if (count <= 0) return Unavailable(LastError());
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> Socket::Read(absl::Span<char> buffer) {
  const int size = static_cast<int>(buffer.size());
  const ssize_t count = Persist([&]() -> ssize_t {
    return session_ ? SSL_read(session_.get(), buffer.data(), size)
                    : read(socket_.get(), buffer.data(), size);
  });
  if (count <= 0) return Unavailable(LastError());
  return count;
}

}  // namespace gcs::storage
