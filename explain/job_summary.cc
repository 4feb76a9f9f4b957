#include "explain/job_summary.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/bytes.h"
#include "base/quantities.h"
#include "base/status.h"
#include "explain/words.h"

namespace gcs::explain {
namespace {

using absl::StrCat;

constexpr size_t kShown = 5;

absl::Duration Sum(const Timing& timing) { return timing.waited + timing.ran; }

// Any of the times may be missing, and they come from several clocks.
Timing Between(std::optional<absl::Time> added, std::optional<absl::Time> started, absl::Time end) {
  const auto span = [](std::optional<absl::Time> from, absl::Time to) {
    return from ? std::max(to - *from, absl::ZeroDuration()) : absl::ZeroDuration();
  };
  return {span(added, started.value_or(end)), span(started, end)};
}

// Ray reports its driver as a task, whose id is all ones before the job's.
bool IsDriver(const v1::TaskEvents& attempt) {
  return attempt.runtime() == v1::NODE_RUNTIME_RAY &&
         attempt.task_id() == std::string(20, '\xff') + attempt.job_id();
}

// That is where a traceback has the error.
std::string LastLine(const std::string& text) {
  const std::string plain = WithoutColours(absl::StripAsciiWhitespace(text));
  return Abridged(plain.substr(plain.rfind('\n') + 1), 300);
}

std::string Describe(const Timing& timing) {
  return StrCat("waited ", FormatSpan(timing.waited), " and ran ", FormatSpan(timing.ran));
}

}  // namespace

Json WithTiming(Json json, const Timing& timing) {
  json["waited_ms"] = absl::ToInt64Milliseconds(timing.waited);
  json["ran_ms"] = absl::ToInt64Milliseconds(timing.ran);
  return json;
}

Timing Timing::Of(const v1::Task& task, absl::Time now) {
  const bool has_started = task.start_time_ms() != 0 && task.state() != v1::TASK_STATE_PENDING;
  return Between(
      absl::FromUnixMillis(task.add_time_ms()),
      has_started ? std::optional(absl::FromUnixMillis(task.start_time_ms())) : std::nullopt,
      task.state() >= v1::TASK_STATE_FINISHED ? absl::FromUnixMillis(task.end_time_ms()) : now);
}

Timing Timing::Of(const v1::TaskEvents& attempt, absl::Time now) {
  const auto first_in = [&](v1::TaskState state) {
    std::optional<absl::Time> first;
    for (const v1::TaskEvent& event : attempt.events()) {
      const absl::Time time = absl::FromUnixNanos(event.time_ns());
      if (event.state() == state) first = std::min(first.value_or(time), time);
    }
    return first;
  };
  const bool has_ended = attempt.state() >= v1::TASK_STATE_FINISHED;
  return Between(first_in(v1::TASK_STATE_PENDING), first_in(v1::TASK_STATE_RUNNING),
                 has_ended ? first_in(attempt.state()).value_or(now) : now);
}

absl::StatusOr<JobSummary> JobSummary::Of(Source& source, const v1::Job& job) {
  const absl::Time now =
      job.end_time_ms() == 0 ? source.Now() : absl::FromUnixMillis(job.end_time_ms());
  JobSummary summary;
  absl::flat_hash_set<std::string> durable;
  GCS_RETURN_IF_ERROR(source.ListTasks(job.id(), [&](const v1::Task& task) {
    durable.insert(task.id());
    ++summary.states_[task.state()];
    summary.Add({task.id(), task.attempt(), task.name(), task.state(), Timing::Of(task, now),
                 task.error()});
  }));

  // The attempts of one task come together, in order.
  std::string last_id;
  v1::TaskState last_state{};
  const auto add = [&](const v1::TaskEvents& attempt) {
    if (attempt.state() == 0 || IsDriver(attempt) || durable.contains(attempt.task_id())) return;
    if (std::exchange(last_id, attempt.task_id()) == attempt.task_id())
      --summary.states_[last_state];
    ++summary.states_[last_state = attempt.state()];
    const auto failure =
        std::ranges::find(attempt.events(), v1::TASK_STATE_FAILED, &v1::TaskEvent::state);
    summary.Add({attempt.task_id(), attempt.attempt(), attempt.name(), attempt.state(),
                 Timing::Of(attempt, now),
                 failure == attempt.events().end() ? "" : failure->detail()});
  };
  GCS_ASSIGN_OR_RETURN(summary.dropped_, source.ListAttempts("", job.id(), add));
  std::erase_if(summary.states_, [](const auto& count) { return count.second == 0; });
  for (const auto& [state, count] : summary.states_) summary.tasks_ += count;
  return summary;
}

void JobSummary::Add(Attempt attempt) {
  for (Total* total : {&all_, &by_name_.try_emplace(attempt.name, attempt.name).first->second}) {
    ++total->attempts;
    total->timing.waited += attempt.timing.waited;
    total->timing.ran += attempt.timing.ran;
  }
  attempt.error = LastLine(attempt.error);
  if (attempt.state == v1::TASK_STATE_FAILED && failures_++ < kShown) failed_.push_back(attempt);
  const auto faster = std::ranges::find_if(
      slowest_, [&](const Attempt& other) { return Sum(other.timing) < Sum(attempt.timing); });
  slowest_.insert(faster, std::move(attempt));
  if (slowest_.size() > kShown) slowest_.pop_back();
}

std::vector<JobSummary::Total> JobSummary::LargestTotals() const {
  std::vector<Total> totals;
  totals.reserve(by_name_.size());
  for (const auto& [name, total] : by_name_) totals.push_back(total);
  std::ranges::sort(totals, {},
                    [](const Total& one) { return std::pair(-Sum(one.timing), one.name); });
  totals.resize(std::min(totals.size(), kShown));
  return totals;
}

std::vector<std::string> JobSummary::Lines() const {
  std::vector<std::string> lines;
  if (dropped_ > 0) {
    lines.push_back(StrCat("The server has dropped the events of ", dropped_,
                           " attempts, which may include this job's."));
  }
  if (tasks_ == 0) {
    lines.emplace_back("No task of it is known.");
    return lines;
  }
  lines.push_back(
      StrCat("Its tasks: ", Counted(states_), ".",
             all_.attempts == tasks_ ? "" : StrCat(" Retries: ", all_.attempts - tasks_, ".")));
  const absl::Duration whole = std::max(Sum(all_.timing), absl::Nanoseconds(1));
  lines.push_back(StrCat("Together they ", Describe(all_.timing), ", so ",
                         100 * all_.timing.waited / whole, "% of their time was waiting."));
  if (by_name_.size() > 1) {
    lines.emplace_back("The most time, by name:");
    for (const Total& total : LargestTotals()) {
      lines.push_back(
          StrCat("  ", total.attempts, " of ", Quoted(total.name), " ", Describe(total.timing)));
    }
  }
  const auto name = [](const Attempt& attempt) {
    return StrCat("  ", Printable(attempt.task_id), attempt.name.empty() ? "" : " ", attempt.name,
                  attempt.number == 0 ? "" : StrCat(" (attempt ", attempt.number, ")"));
  };
  lines.emplace_back("The slowest:");
  for (const Attempt& attempt : slowest_)
    lines.push_back(StrCat(name(attempt), " ", Describe(attempt.timing)));
  if (failures_ == 0) return lines;
  lines.push_back(failures_ > kShown ? StrCat("Failed, ", kShown, " of ", failures_, ":")
                                     : "Failed:");
  for (const Attempt& attempt : failed_) lines.push_back(name(attempt) + With(attempt.error));
  return lines;
}

Json JobSummary::ToJson() const {
  Json json = WithTiming({{"tasks", tasks_},
                          {"attempts", all_.attempts},
                          {"failed_attempts", failures_},
                          {"dropped_attempts", dropped_},
                          {"states", Json::object()}},
                         all_.timing);
  for (const auto& [state, count] : states_) json["states"][ShortName(state)] = count;
  json["by_name"] = Json::array();
  for (const Total& total : LargestTotals()) {
    json["by_name"].push_back(
        WithTiming({{"name", total.name}, {"attempts", total.attempts}}, total.timing));
  }
  for (const auto& [title, attempts] : {std::pair("slowest", &slowest_), {"failed", &failed_}}) {
    json[title] = Json::array();
    for (const Attempt& attempt : *attempts) {
      json[title].push_back(WithTiming({{"task_id", Printable(attempt.task_id)},
                                        {"attempt", attempt.number},
                                        {"name", attempt.name},
                                        {"state", ShortName(attempt.state)},
                                        {"error", attempt.error}},
                                       attempt.timing));
    }
  }
  return json;
}

}  // namespace gcs::explain
