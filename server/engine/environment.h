#pragma once

#include "server/engine/rule_runner.h"

namespace gcs::control {

// What the parts that act by themselves work with, such as the drivers and the janitor. They read
// the tables directly, and write through the runner. No rule gets this. All of it outlives them.
struct Environment {
  EventLoop& loop;
  Random& random;
  const Options& options;
  const state::Database& durable;
  const Role& role;
  RuleRunner& runner;
};

}  // namespace gcs::control
