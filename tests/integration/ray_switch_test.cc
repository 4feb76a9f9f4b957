#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

// `gcsctl ray`, on a package that has only the files that it looks at.
class RaySwitchTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(std::filesystem::path(server_).parent_path());
    Must(WriteFileSynced(site_.Path("ray/__init__.py"), "raise SystemExit('it was imported')"));
    Must(WriteFileSynced(python_,
                         "#!/bin/sh\nPYTHONPATH=" + site_.Path() + " exec python3 -S \"$@\"\n"));
    chmod(python_.c_str(), 0755);
    Install("2.54.0");
  }

  void Install(const std::string& version) {
    Must(WriteFileSynced(site_.Path("ray/_version.py"), "version = \"" + version + "\"\n"));
    unlink(server_.c_str());
    Must(WriteFileSynced(server_, "stock " + version));
  }

  std::unique_ptr<Process> Start(const std::string& command, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"cli/gcsctl", "-o", "json", "ray", command, "--python", python_});
    return std::make_unique<Process>(flags);
  }
  // The command's result, with its standard error under "advice".
  nlohmann::json Report(const std::string& command, std::vector<std::string> flags = {}) {
    const auto process = Start(command, std::move(flags));
    EXPECT_EQ(process->Wait(), 0) << process->err();
    nlohmann::json report = nlohmann::json::parse(process->out());
    report["advice"] = process->err();
    return report;
  }
  // Yields which server is in place.
  std::string Run(const std::string& command, std::vector<std::string> flags = {}) {
    return Report(command, std::move(flags))["server"];
  }
  void ExpectRefusal(const std::string& command, const std::string& cause,
                     std::vector<std::string> flags = {}) {
    const auto process = Start(command, std::move(flags));
    EXPECT_NE(process->Wait(), 0);
    EXPECT_THAT(process->err(), HasSubstr(cause));
  }

  const TempDir site_;
  const std::string python_ = site_.Path("python");
  const std::string server_ = site_.Path("ray/core/src/ray/gcs/gcs_server");
};

TEST_F(RaySwitchTest, BothWaysCanBeRepeatedAndLeaveAHardLinkAlone) {
  const std::string cached = site_.Path("cached");
  ASSERT_EQ(link(server_.c_str(), cached.c_str()), 0);
  EXPECT_EQ(Run("status"), "stock");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Run("enable"), "gcsd");
  EXPECT_TRUE(Must(ReadFile(server_)) == Must(ReadFile(kGcsd)));
  EXPECT_EQ(access(server_.c_str(), X_OK), 0);
  EXPECT_EQ(Must(ReadFile(cached)), "stock 2.54.0");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Run("disable"), "stock");
  EXPECT_EQ(Must(ReadFile(server_)), "stock 2.54.0");
  EXPECT_FALSE(std::filesystem::exists(server_ + ".stock"));
}

TEST_F(RaySwitchTest, AnUpgradeOfRayNeverBringsTheOldServerBack) {
  Run("enable");
  Install("2.60.0");
  EXPECT_EQ(Run("status"), "stock");
  Run("enable");
  Run("disable");
  EXPECT_EQ(Must(ReadFile(server_)), "stock 2.60.0");
}

TEST_F(RaySwitchTest, AnUntestedReleaseNeedsForce) {
  Install("9.9.9");
  ExpectRefusal("enable", "Ray 9.9.9 is untested");
  EXPECT_EQ(Run("status"), "stock");
  EXPECT_EQ(Run("enable", {"--force"}), "gcsd");
}

TEST_F(RaySwitchTest, AnyPatchOfASupportedMinorIsAccepted) {
  for (const char* version : {"2.50.0", "2.55.1", "2.57.42"}) {
    Install(version);
    EXPECT_EQ(Run("enable"), "gcsd") << version;
  }
}

TEST_F(RaySwitchTest, AnOlderReleaseIsRefusedEvenWithForce) {
  Install("2.49.2");
  ExpectRefusal("enable", "Ray 2.49.2 is too old");
  ExpectRefusal("enable", "Ray 2.49.2 is too old", {"--force"});
  EXPECT_EQ(Run("status"), "stock");
}

TEST_F(RaySwitchTest, AServerThatDoesNotRunIsNotPutInPlace) {
  std::string program = Must(ReadFile(kGcsd));
  program[offsetof(Elf64_Ehdr, e_machine)] = EM_S390;
  Must(WriteFileSynced(site_.Path("foreign"), program));
  ExpectRefusal("enable", "gcsd does not run", {"--gcsd", site_.Path("foreign")});
  EXPECT_EQ(Must(ReadFile(server_)), "stock 2.54.0");
  const std::filesystem::directory_iterator files(std::filesystem::path(server_).parent_path());
  EXPECT_EQ(std::distance(files, {}), 1);
}

TEST_F(RaySwitchTest, StatusNoticesAStaleCopy) {
  Must(WriteFileSynced(site_.Path("earlier"), Must(ReadFile(kGcsd)) + "of another build"));
  EXPECT_EQ(Report("enable", {"--gcsd", site_.Path("earlier")})["stale"], false);
  EXPECT_EQ(Report("status")["stale"], true);
  EXPECT_THAT(Report("status")["advice"].get<std::string>(), HasSubstr("is stale"));
  Run("enable");
  EXPECT_EQ(Report("status")["advice"], "");
}

TEST_F(RaySwitchTest, StatusNoticesThatRayWasUpgraded) {
  EXPECT_EQ(Report("enable")["ray_reinstalled"], false);
  Install("2.60.0");
  EXPECT_EQ(Report("status")["ray_reinstalled"], true);
  EXPECT_THAT(Report("status")["advice"].get<std::string>(), HasSubstr("from 2.54.0 to 2.60.0"));
  EXPECT_EQ(Report("enable")["advice"], "");
}

TEST_F(RaySwitchTest, TheServerOfAnotherReleaseIsNotBroughtBack) {
  Run("enable");
  Must(WriteFileSynced(site_.Path("ray/_version.py"), "version = \"2.60.0\"\n"));
  EXPECT_EQ(Report("status")["ray_reinstalled"], true);
  ExpectRefusal("disable", "is of Ray 2.54.0");
}

TEST_F(RaySwitchTest, EachRefusalNamesItsCause) {
  ExpectRefusal("enable", "is not gcsd", {"--gcsd", "cli/gcsctl"});
  Run("enable");
  unlink((server_ + ".stock").c_str());
  ExpectRefusal("disable", "reinstall Ray");
  std::filesystem::remove_all(site_.Path("ray"));
  ExpectRefusal("status", "has no Ray");
  unlink(python_.c_str());
  ExpectRefusal("status", "cannot run");
}

}  // namespace
}  // namespace gcs
