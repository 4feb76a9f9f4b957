// Writes the samples of the current format into a new directory. Those of a released format are
// never written again.
//
//   ./dev bazel run //tests/compat:make_samples -- "$PWD/tests/compat/format-N"

#include <filesystem>
#include <iostream>

#include "base/files.h"
#include "tests/compat/sample.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

namespace fs = std::filesystem;

// It ends by SIGKILL, so that a sample also needs the recovery of its backend.
void Fill(const std::string& store, const fs::path& description) {
  ServerProcess server(kGcsd, {"--store=" + store});
  Must(server.Start());
  const auto client = Must(GcsClient::Connect({.address = server.address()}));
  FillSample(*client);
  Must(WriteFileSynced(description, DescribeSample(*client)));
}

void Archive(const std::string& flag, const fs::path& folder) {
  ServerProcess server(kGcsd, {"--store=memory:", flag + "=file://" + folder.string()});
  Must(server.Start());
  const auto client = Must(GcsClient::Connect({.address = server.address()}));
  FillSample(*client);
  Must(WriteFileSynced(folder.string() + ".txt", DescribeSample(*client)));
  server.process().Signal(SIGTERM);
  server.process().Wait();
}

void MakeSamples(const fs::path& target) {
  if (!fs::create_directory(target)) throw std::runtime_error("the directory exists already");
  Archive("--checkpoint-to", target / "checkpoints");
  Archive("--history-to", target / "history");
  Fill("disk:" + (target / "disk").string(), target / "disk.txt");
  // RocksDB's own notes name this machine, and it needs none of them.
  for (const fs::directory_entry& entry : fs::directory_iterator(target / "disk/db")) {
    const std::string name = entry.path().filename();
    if (name.starts_with("LOG") || name.starts_with("OPTIONS") || name == "LOCK") fs::remove(entry);
  }

  RedisProcess redis;
  Must(redis.Start());
  Fill(redis.url(), target / "redis.txt");
  redis.Cli({"SAVE"});
  fs::copy_file(redis.directory().Path("dump.rdb"), target / "redis.rdb");

  PostgresProcess postgres;
  Must(postgres.Start());
  Fill(postgres.url(), target / "postgres.txt");
  Must(WriteFileSynced(target / "postgres.sql.gz", postgres.Dump()));
}

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: make_samples DIRECTORY");
  gcs::MakeSamples(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
