// Runs deploy, diff, delete and rollback: finds out what is to be done, and holds the conversation.
#pragma once

#include <cstdint>

#include "args/command.hpp"
#include "plan/desired_state.hpp"
#include "ui/console.hpp"

namespace davit::cli {

// Where the documents come from.
enum class Source : std::uint8_t {
  files,  // Those of -f, if any.
  saved_plan,
  last_revision,
  earlier_revision,
};

int run_change(const Arguments& arguments, plan::Goal goal, Source source, Console& console);

}  // namespace davit::cli
