#include "accessors/channel_accessor.h"
#include "accessors/error_info_accessor.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  v1::JobError error;
  std::string channel;
  std::optional<std::string> payload;
};

}  // namespace

void AddMessageCommands(App& app) {
  Arguments& a = app.Make<Arguments>();
  Command errors = app.root().Add("errors", "Job errors");
  app.AddPlain(
         errors, "report", "Report an error",
         [&](Accessors& store, auto done) { store.Errors().AsyncReportJobError(a.error, done); })
      .Required("message", "", Into(*a.error.mutable_message()))
      .Optional("--job", "Default: the whole cluster",
                app.ids().Any("jobs", *a.error.mutable_job_id()))
      .Optional("--type", "", Into(*a.error.mutable_type()));
  app.AddWatch<v1::JobError>(
         errors, "watch", "Follow new errors", {"job_id", "time_ms", "type", "message"},
         [&](Accessors& store, auto options, auto print, auto done) {
           return a.error.job_id().empty()
                      ? store.Errors().AsyncSubscribeAll(options, print, done)
                      : store.Errors().AsyncSubscribe(a.error.job_id(), options, print, done);
         })
      .Optional("--job", "Default: all", app.ids().Any("jobs", *a.error.mutable_job_id()));

  Command channels = app.root().Add("channels", "Messages on named channels");
  app.AddPlain(channels, "publish", "Publish a message",
               [&](Accessors& store, auto done) {
                 if (!a.payload) return done(Invalid("give a payload, or --file"));
                 store.Channels().AsyncPublish(a.channel, *a.payload, done);
               })
      .Required("channel", "", Into(a.channel))
      .Optional("payload", "", OnlyOnce(a.payload, IntoOptional(a.payload)))
      .Optional("--file", "Take the payload from this file, or from standard input for -",
                OnlyOnce(a.payload, IntoContent(a.payload)));
  app.AddWatch<v1::ChannelMessage>(channels, "watch", "Follow new messages", {"payload"},
                                   [&](Accessors& store, auto options, auto print, auto done) {
                                     return store.Channels().AsyncSubscribe(a.channel, options,
                                                                            print, done);
                                   })
      .Required("channel", "", Into(a.channel));
}

}  // namespace gcs::cli
