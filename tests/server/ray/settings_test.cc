#include "server/ray/config/settings.h"

#include "server/ray/convert/wire.h"
#include "tests/support/matchers.h"

namespace gcs::ray {
namespace {

absl::StatusOr<Settings> Make(const std::string& config_list,
                              const std::map<std::string, std::string>& variables = {}) {
  return Settings::Make(
      Must(RayRelease::Parse("2.54.0")), "session", config_list, [&](const std::string& name) {
        return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
      });
}

TEST(SettingsTest, TheListOverridesTheEnvironmentAndThatTheDefaults) {
  const RayConfig config = Must(Make(R"({"health_check_period_ms": 7, "for_the_raylet": [1]})",
                                     {{"RAY_health_check_period_ms", "8"},
                                      {"RAY_health_check_timeout_ms", "9"},
                                      {"RAY_enable_autoscaler_v2", "True"},
                                      {"RAY_task_events_max_num_task_in_gcs", "-1"}}))
                               .config;
  EXPECT_EQ(config.probe_period, absl::Milliseconds(7));
  EXPECT_EQ(config.probe_timeout, absl::Milliseconds(9));
  EXPECT_EQ(config.probe_delay, absl::Seconds(5));
  EXPECT_TRUE(config.autoscaler_v2);
  EXPECT_GT(config.task_attempts, 1'000'000'000'000);
}

TEST(SettingsTest, AnEmptyOrNullListIsAccepted) {
  EXPECT_OK(Make(""));
  EXPECT_OK(Make("null"));
}

TEST(SettingsTest, AnErrorNamesTheEntry) {
  EXPECT_FAILS(Make("[1]"), kInvalidArgument, "not a JSON object");
  EXPECT_FAILS(Make("{"), kInvalidArgument, "not a JSON object");
  EXPECT_FAILS(Make(R"({"publish_batch_size": "many"})"), kInvalidArgument, "publish_batch_size");
  EXPECT_FAILS(Make("", {{"RAY_subscriber_timeout_ms", "soon"}}), kInvalidArgument,
               "RAY_subscriber_timeout_ms: 'soon'");
}

TEST(SettingsTest, StoredSettingsComeBackWhole) {
  const std::string list = R"({ "publish_batch_size": 3, "for_the_raylet": 1 })";
  const Settings back =
      Must(Settings::Decode(Must(Make(list, {{"RAY_subscriber_timeout_ms", "4"}})).Encode()));
  EXPECT_EQ(back.config_list, list);
  EXPECT_EQ(back.session_name, "session");
  EXPECT_EQ(back.release.text(), "2.54.0");
  EXPECT_EQ(back.config.messages_per_poll, 3);
  EXPECT_EQ(back.config.subscriber_timeout, absl::Milliseconds(4));
  EXPECT_FAILS(Settings::Decode("junk"), kDataLoss);
}

// The first release of gcsd parses "release" as a version, and would then speak the wrong protocol.
TEST(SettingsTest, AClusterThatAnOlderServerCannotServeIsMarkedSo) {
  Settings settings;
  settings.release = Must(RayRelease::Parse("2.51.2"));
  settings.metrics_agent_port = 8080;
  EXPECT_THAT(settings.Encode(), HasSubstr(R"("release":"upgrade gcsd to serve Ray 2.51.2")"));
  EXPECT_FAILS(RayRelease::Parse("upgrade gcsd to serve Ray 2.51.2"), kInvalidArgument);
  const Settings back = Must(Settings::Decode(settings.Encode()));
  EXPECT_EQ(back.release.text(), "2.51.2");
  EXPECT_EQ(back.metrics_agent_port, 8080);
  EXPECT_THAT(Must(Make("")).Encode(), HasSubstr(R"("release":"2.54.0")"));
}

TEST(SettingsTest, AClusterWithSpareHeadsIsMarkedForEveryOlderServer) {
  Settings settings;
  settings.has_spare_heads = true;
  EXPECT_THAT(settings.Encode(), HasSubstr(R"("release":"upgrade gcsd to serve the spare heads)"));
  EXPECT_TRUE(Must(Settings::Decode(settings.Encode())).has_spare_heads);
}

TEST(SettingsTest, WithSpareHeadsRayletsGetAKeepaliveUnlessOneIsSet) {
  Settings settings = Must(Make("", {{"RAY_grpc_client_keepalive_timeout_ms", "1"}}));
  EXPECT_EQ(settings.ConfigForRaylets(), "");
  settings.has_spare_heads = true;
  EXPECT_EQ(settings.ConfigForRaylets(), R"({"grpc_client_keepalive_time_ms":60000})");
}

TEST(SettingsTest, ElectionOnAReleaseWithoutItIsNamed) {
  const Settings settings = Must(Make("", {{"RAY_ENABLE_GCS_LEADER_ELECTION", "1"}}));
  EXPECT_FALSE(settings.ElectsHead());
  EXPECT_THAT(settings.ListUnsupported([](const auto& /*name*/) { return std::nullopt; }),
              ElementsAre(HasSubstr("Ray 2.54.0 cannot keep a head passive")));
}

TEST(SettingsTest, ExportFilesAreListedInEitherForm) {
  const char* variable = "RAY_enable_export_api_write_config";
  EXPECT_THAT(Must(Make("", {{variable, "EXPORT_NODE, EXPORT_ACTOR"}})).config.export_files,
              ElementsAre("EXPORT_NODE", "EXPORT_ACTOR"));
  EXPECT_THAT(
      Must(Make(R"({"enable_export_api_write_config": ["EXPORT_NODE"]})")).config.export_files,
      ElementsAre("EXPORT_NODE"));
}

}  // namespace
}  // namespace gcs::ray
