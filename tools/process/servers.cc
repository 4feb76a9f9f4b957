#include "tools/process/servers.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/check.h"

namespace gcs {

int ReservePort(FileDescriptor& reservation) {
  reservation = FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int on = 1;
  GCS_CHECK(bind(reservation.get(), generic, size) == 0);
  GCS_CHECK(setsockopt(reservation.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0);
  GCS_CHECK(getsockname(reservation.get(), generic, &size) == 0);
  return ntohs(address.sin_port);
}

ServerProcess::ServerProcess(std::string binary, std::vector<std::string> flags)
    : command_(std::move(flags)), address_(absl::StrCat("127.0.0.1:", ReservePort(reservation_))) {
  command_.insert(command_.begin(), {std::move(binary), "--listen=" + address_});
}

absl::Status ServerProcess::Start(absl::string_view news) {
  return process_.emplace(command_).AwaitLine(news).status();
}

RedisProcess::RedisProcess(std::vector<std::string> options)
    : options_(std::move(options)), port_(ReservePort(reservation_)) {}

absl::Status RedisProcess::Start(const std::vector<std::string>& more, absl::string_view news) {
  std::vector<std::string> command = {"redis-server", "--bind", "127.0.0.1", "--save", ""};
  command.insert(command.end(), {"--port", absl::StrCat(port_), "--dir", directory_.Path()});
  command.insert(command.end(), options_.begin(), options_.end());
  command.insert(command.end(), more.begin(), more.end());
  return process_.emplace(command).AwaitLine(news).status();
}

std::string RedisProcess::Cli(std::vector<std::string> command) const {
  command.insert(command.begin(), {"redis-cli", "-p", absl::StrCat(port_)});
  Process cli(command);
  cli.Wait();
  return std::string(absl::StripSuffix(cli.out(), "\n"));
}

}  // namespace gcs
