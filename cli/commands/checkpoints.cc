#include "accessors/admin_accessor.h"
#include "base/bytes.h"
#include "cli/commands/commands.h"
#include "storage/blob/url_flag.h"
#include "storage/checkpoint/archive.h"

namespace gcs::cli {
namespace {

using checkpoint::Archive;
using checkpoint::Manifest;

// `look` yields a checkpoint's manifest. Returns those that it did and did not find good.
absl::StatusOr<std::vector<v1::Checkpoint>> Survey(
    const Output& output, const blob::Url& url,
    absl::StatusOr<Manifest> (Archive::*look)(const std::string&) const) {
  GCS_ASSIGN_OR_RETURN(const Archive archive, Archive::Open(url));
  GCS_ASSIGN_OR_RETURN(const std::vector<std::string> names, archive.List());
  std::vector<v1::Checkpoint> found;
  for (const std::string& name : names) {
    const absl::StatusOr<Manifest> manifest = (archive.*look)(name);
    if (absl::IsUnavailable(manifest.status())) return Within(name, manifest.status());
    // The server may have dropped it since the listing.
    if (absl::IsNotFound(manifest.status()) &&
        absl::IsNotFound(archive.ReadManifest(name).status())) {
      continue;
    }
    found.push_back(archive.Describe<v1::Checkpoint>(manifest.value_or(Manifest{.name = name})));
    found.back().set_problem(Printable(manifest.status().message()));
  }
  output.PrintList(found, {"name", {"time_ms", "AGE"}, "revision", "records", "size", "problem"});
  return found;
}

absl::Status Verify(const Output& output, const blob::Url& url) {
  GCS_ASSIGN_OR_RETURN(const auto found, Survey(output, url, &Archive::Verify));
  if (found.empty()) return NotFound("there is no checkpoint at ", Printable(url.ToString()));
  const auto is_good = [](const v1::Checkpoint& one) { return one.problem().empty(); };
  const auto bad = std::ranges::find_if_not(found, is_good);
  if (bad == found.end()) return absl::OkStatus();
  const auto good = std::ranges::find_if(found, is_good);
  return DataLoss(bad->name(), ": ", bad->problem(),
                  good == found.end() ? "" : "; the last good one is " + good->url());
}

}  // namespace

void AddCheckpointCommands(App& app) {
  blob::Url& url = app.Make<blob::Url>();
  Command checkpoint = app.root().Add("checkpoint", "Copies of all durable state");
  app.AddGet<v1::Checkpoint>(
      checkpoint, "create", "Have the server write one to its --checkpoint-to",
      [&app](Accessors& store, auto done) {
        store.WithTimeout(app.TimeoutOr(absl::Hours(1)))->Admin().AsyncCreateCheckpoint(done);
      });
  app.AddLocal(checkpoint, "list", "List those under a URL, newest first",
               [&] { return Survey(app.output(), url, &Archive::ReadManifest).status(); })
      .Required("url", "", blob::IntoUrl(url));
  app.AddLocal(checkpoint, "verify", "Read all of those under a URL, or of one",
               [&] { return Verify(app.output(), url); })
      .Required("url", "", blob::IntoUrl(url));
}

}  // namespace gcs::cli
