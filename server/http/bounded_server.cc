#include "server/http/bounded_server.h"

#include <fcntl.h>
#include <poll.h>

#include "base/async/event_loop.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/status.h"

namespace gcs::http {
namespace {

constexpr size_t kThreads = 16;
constexpr size_t kMaxConnections = 128;
constexpr size_t kMaxRequestBytes = 32 * kKiB;
constexpr absl::Duration kTimeToAsk = absl::Seconds(2);
constexpr absl::Duration kTimeToListen = absl::Seconds(10);

thread_local bool is_turning_away = false;

// Nothing in httplib 0.11, and whether the task was taken in 0.18.
using Queued = decltype(std::declval<httplib::TaskQueue&>().enqueue({}));

class Connection final : public httplib::Stream {
 public:
  Connection(int socket, SSL_CTX* tls)
      : socket_(socket), tls_(tls ? SSL_new(tls) : nullptr, SSL_free) {
    fcntl(socket, F_SETFL, O_NONBLOCK);
    if (!tls_) return;
    SSL_set_fd(tls_.get(), socket);
    SSL_set_accept_state(tls_.get());
  }
  ~Connection() override {
    if (tls_ && has_written_) SSL_shutdown(tls_.get());
    ERR_clear_error();
  }

  SSL* tls() const { return tls_.get(); }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

  // httplib asks for one byte at a time.
  ssize_t read(char* out, size_t size) override {
    if (taken_ == received_) {
      char* const room = request_.data() + received_;
      const auto left = static_cast<int>(request_.size() - received_);
      if (left == 0) return -1;
      const ssize_t count = Insist(POLLIN, [&]() -> ssize_t {
        return tls_ ? SSL_read(tls_.get(), room, left) : recv(socket_, room, left, 0);
      });
      if (count <= 0) return count;
      received_ += count;
    }
    const size_t count = std::min(size, received_ - taken_);
    std::copy_n(request_.data() + std::exchange(taken_, taken_ + count), count, out);
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, size_t size) override {
    if (!std::exchange(has_written_, true)) deadline_ = MonotonicNow() + kTimeToListen;
    return Insist(POLLOUT, [&]() -> ssize_t {
      return tls_ ? SSL_write(tls_.get(), bytes, static_cast<int>(size))
                  : send(socket_, bytes, size, MSG_NOSIGNAL);
    });
  }

 private:
  // Repeats the step for as long as it would have had to wait, and there is time.
  template <typename Step>
  ssize_t Insist(int16_t event, Step step) {
    for (;;) {
      const ssize_t count = step();
      if (count > 0) return count;
      if (tls_) {
        const int error = SSL_get_error(tls_.get(), static_cast<int>(count));
        if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return -1;
        event = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        return count;
      }
      const auto left_ms = static_cast<int>(absl::ToInt64Milliseconds(deadline_ - MonotonicNow()));
      pollfd wanted{socket_, event, 0};
      if (left_ms <= 0 || poll(&wanted, 1, left_ms) == 0) return -1;
    }
  }

  const int socket_;
  const std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
  absl::Duration deadline_ = MonotonicNow() + kTimeToAsk;
  std::array<char, kMaxRequestBytes> request_{};
  size_t received_ = 0;
  size_t taken_ = 0;
  bool has_written_ = false;
};

}  // namespace

class BoundedServer::Pool final : public httplib::TaskQueue {
 public:
  // Only the task can close its socket, so one too many is run here and told to do just that.
  Queued enqueue(std::function<void()> task) override {
    is_turning_away = open_ >= kMaxConnections;
    if (is_turning_away) {
      task();
    } else {
      ++open_;
      threads_.enqueue([this, task = std::move(task)] {
        task();
        --open_;
      });
    }
    return static_cast<Queued>(true);
  }
  void shutdown() override { threads_.shutdown(); }

 private:
  std::atomic<size_t> open_ = 0;
  httplib::ThreadPool threads_{kThreads};
};

BoundedServer::BoundedServer() {
  new_task_queue = [] { return new Pool(); };
}

absl::Status BoundedServer::UseTls(TlsFiles files) {
  files_ = std::move(files);
  tls_.reset(SSL_CTX_new(TLS_server_method()));
  const auto load_ours = [](SSL* connection, void* argument) -> int {
    const auto& ours = *static_cast<const TlsFiles*>(argument);
    return SSL_use_certificate_chain_file(connection, ours.certificate.c_str()) == 1 &&
           SSL_use_PrivateKey_file(connection, ours.key.c_str(), SSL_FILETYPE_PEM) == 1;
  };
  SSL_CTX_set_min_proto_version(tls_.get(), TLS1_2_VERSION);
  SSL_CTX_set_cert_cb(tls_.get(), load_ours, &files_);
  if (files_.ca.empty()) return absl::OkStatus();
  SSL_CTX_set_verify(tls_.get(), SSL_VERIFY_PEER, nullptr);
  // A session that is resumed would skip the check.
  SSL_CTX_set_session_cache_mode(tls_.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(tls_.get(), SSL_OP_NO_TICKET);
  const bool is_loaded = SSL_CTX_load_verify_file(tls_.get(), files_.ca.c_str()) == 1;
  return is_loaded ? absl::OkStatus() : Invalid("cannot read ", files_.ca);
}

bool BoundedServer::process_and_close_socket(socket_t socket) {
  const FileDescriptor owner(socket);
  if (is_turning_away || svr_sock_ == INVALID_SOCKET) return false;
  Connection connection(socket, tls_.get());
  bool was_closed = false;
  const auto set_up = [&](httplib::Request& request) { request.ssl = connection.tls(); };
  const auto process = [&](auto& self) {
    constexpr bool kClose = true;
    if constexpr (requires { self.process_request(connection, kClose, was_closed, set_up); }) {
      return self.process_request(connection, kClose, was_closed, set_up);
    } else {
      // httplib 0.18 also takes the addresses of the two ends, which we do not use.
      return self.process_request(connection, "", 0, "", 0, kClose, was_closed, set_up);
    }
  };
  return process(*this);
}

}  // namespace gcs::http
