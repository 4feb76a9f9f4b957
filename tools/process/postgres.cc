#include "tools/process/postgres.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/check.h"
#include "base/status.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;

// Of the newest version that is installed.
std::string Program(const std::string& name) {
  fs::path newest;
  for (const auto& version : fs::directory_iterator("/usr/lib/postgresql")) {
    if (fs::exists(version.path() / "bin/postgres")) newest = std::max(newest, version.path());
  }
  return newest / "bin" / name;
}

absl::Status Run(std::vector<std::string> command) {
  Process process(std::move(command));
  return process.Wait() == 0 ? absl::OkStatus() : Unavailable(process.out(), process.err());
}

}  // namespace

PostgresProcess::PostgresProcess(std::vector<std::string> settings)
    : settings_(std::move(settings)),
      is_given_away_(geteuid() == 0 && chown(directory_.Path().c_str(), kNobody, kNobody) == 0),
      port_(ReservePort(reservation_)) {}

// Unlike SIGKILL, this lets it free its shared memory.
PostgresProcess::~PostgresProcess() {
  if (!process_) return;
  process_->Signal(SIGQUIT);
  process_->Wait();
}

std::vector<std::string> PostgresProcess::AsItsUser(std::vector<std::string> command) const {
  if (is_given_away_) {
    command.insert(command.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                                     "--pdeathsig=QUIT"});
  } else if (geteuid() == 0) {
    // We are root only in a namespace, which has no other user.
    command.insert(command.begin(), {"unshare", "--map-user=65534"});
  }
  command.insert(command.begin(), {"env", "--chdir=" + directory_.Path()});
  return command;
}

absl::Status PostgresProcess::Start() {
  Kill();
  const std::string data = directory_.Path("data");
  const bool is_new = !fs::exists(data);
  if (is_new) {
    GCS_RETURN_IF_ERROR(Run(AsItsUser({Program("initdb"), "--no-sync", "--no-locale",
                                       "--username=postgres", "--wal-segsize=4", data})));
  }
  const std::string rules = Give("hba.conf",
                                 "host all gcs 127.0.0.1/32 scram-sha-256\n"
                                 "host all,replication all 127.0.0.1/32 trust\n");
  std::vector<std::string> command = {Program("postgres"), "-D", data, "-p", absl::StrCat(port_)};
  command.insert(command.end(), {"--listen_addresses=127.0.0.1", "--unix_socket_directories=",
                                 "--dynamic_shared_memory_type=mmap", "--hba_file=" + rules});
  for (const std::string& setting : settings_) command.push_back("--" + setting);
  GCS_RETURN_IF_ERROR(process_.emplace(AsItsUser(command)).AwaitLine("ready to accept").status());
  if (is_new) Sql("CREATE USER gcs PASSWORD 'secret'; CREATE SCHEMA AUTHORIZATION gcs");
  return absl::OkStatus();
}

absl::Status PostgresProcess::Follow(const PostgresProcess& primary) {
  Kill();
  fs::remove_all(directory_.Path("data"));
  GCS_RETURN_IF_ERROR(Run(AsItsUser(
      {Program("pg_basebackup"), "--no-sync", "--checkpoint=fast", "--write-recovery-conf",
       "--dbname=postgresql://postgres@" + primary.address(), "--pgdata=data"})));
  return Start();
}

void PostgresProcess::Kill() {
  if (!process_ || process_->HasEnded()) return;
  process_->Freeze();
  const pid_t parent = process_->pid();
  std::vector<std::string> stats;
  const std::string children =
      ReadFile(absl::StrCat("/proc/", parent, "/task/", parent, "/children")).value_or("");
  for (const absl::string_view text : absl::StrSplit(children, ' ', absl::SkipWhitespace())) {
    pid_t child = 0;
    GCS_CHECK(absl::SimpleAtoi(text, &child));
    kill(child, SIGKILL);
    stats.push_back(absl::StrCat("/proc/", child, "/stat"));
  }
  // A new server would not start while one still holds the shared memory.
  for (const std::string& stat : stats)
    WaitUntil([&] { return absl::StrContains(ReadFile(stat).value_or(") Z"), ") Z"); });
  process_->Kill();
}

void PostgresProcess::Stop() {
  process_->Signal(SIGINT);
  process_->Wait();
}

std::string PostgresProcess::UrlOf(const std::string& addresses) {
  return "postgresql://gcs:secret@" + addresses + "/postgres?grace=600ms";
}

std::string PostgresProcess::Give(const std::string& name, absl::string_view content) const {
  std::string path = directory_.Path(name);
  GCS_CHECK(WriteFileSynced(path, content).ok() && chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0);
  GCS_CHECK(!is_given_away_ || chown(path.c_str(), kNobody, kNobody) == 0);
  return path;
}

std::string PostgresProcess::Sql(const std::string& statements) const {
  Process psql({Program("psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
                "postgresql://postgres@" + address()},
               statements);
  psql.Wait();
  return absl::StrCat(absl::StripSuffix(psql.out(), "\n"), psql.err());
}

std::string PostgresProcess::Dump() const {
  Process dump(
      {Program("pg_dump"), "--table=gcs.*", "--compress=9", "postgresql://postgres@" + address()});
  dump.Wait();
  return dump.out();
}

std::string PgBouncerProcess::Configure(const PostgresProcess& target) const {
  return home_->Give(
      "pgbouncer.ini",
      absl::StrCat("[databases]\npostgres = host=127.0.0.1 port=", target.port(),
                   "\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ", port_,
                   "\nunix_socket_dir =\npool_mode = transaction\nmin_pool_size = 3\n"
                   "server_round_robin = 1\nserver_reset_query_always = 1\n"
                   "auth_type = scram-sha-256\nauth_file = ",
                   home_->Give("users.txt", "\"gcs\" \"secret\"\n"), "\n"));
}

absl::Status PgBouncerProcess::Start(const PostgresProcess& target) {
  home_ = &target;
  port_ = ReservePort(reservation_);
  process_.emplace(target.AsItsUser({"/usr/sbin/pgbouncer", Configure(target)}));
  return process_->AwaitLine("process up").status();
}

absl::Status PgBouncerProcess::MoveTo(const PostgresProcess& target) {
  Configure(target);
  process_->Signal(SIGHUP);
  return process_->AwaitLine("re-reading config").status();
}

}  // namespace gcs
