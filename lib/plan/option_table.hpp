// How users spell the options of a run.
#pragma once

#include "base/option.hpp"
#include "plan/options.hpp"

namespace davit::plan {

// The options that commands take together.
enum class OptionGroup : std::uint8_t {
  placement,
  planning,  // What shapes a deploy's plan, and so a diff's too.
  upgrades,  // Likewise, and it takes rights of its own.
  settings,
  hooks,
  foreign_objects,
  dependents,
  claims,
  thresholds,
  waiting,
  history,
  rollback,
  kapp_diff,
  kapp_discovery,
  kapp_input,
  previous_app,
  without_flag,
};

// One row for each option, which reads and writes `options`.
OptionTable<OptionGroup> table_of(Options& options);

// Throws if options do not go together.
Options checked(Options options);

std::string checked_namespace(const std::string& name, const std::string& option);

}  // namespace davit::plan
