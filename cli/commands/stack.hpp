// What the commands do when they are given a stack.
#pragma once

#include "commands/session.hpp"
#include "stack/plan.hpp"

namespace davit::cli {

// Whether -s is given. Throws if a flag is that needs it, or one that is only for a single app.
bool is_for_stack(const AppOptions& given, const Session& session);

struct StackChange {
  plan::Goal goal = plan::Goal::deploy;
  bool of_drift = false;
  std::string out;   // Where to save the plan.
  Json saved;        // The content of --plan.
  std::string base;  // The git revision to compare with.
  bool is_rollback = false;
  std::optional<std::int64_t> to;
};
// Deploys, previews or deletes.
int change_stack(const ChangeOptions& given, StackChange change, Session& session);

// By target.
std::vector<std::pair<std::string, std::vector<plan::Revision>>> read_stack_history(const AppOptions& given,
                                                                                    Session& session);

// The documents of its apps and their order, and no more.
stack::Plan read_stack_order(const PlanOptions& given, bool offline, Session& session);

// Runs a command for the one app or, with a stack, for each of the selected, with the timeout of its entry. Returns the
// worst exit code. A command that only waits does so first for a run of the stack that is under way.
int for_each_app(const PlanOptions& given, Session& session, const std::function<int(const PlanOptions&)>& run);

}  // namespace davit::cli
