// All that a run is asked to do, and the form in which revisions and saved plans store that. docs/state.md describes
// the form; every released version of it must stay readable.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "compat/options.hpp"
#include "plan/desired_state.hpp"

namespace davit::state {

// What was found when the task was decided on, and must be found again.
struct Expectation {
  std::string app_id;  // Empty if the app had no record.
  std::int64_t revision = 0;
  bool checks_writes = true;
  std::map<ObjectId, std::string> writes;  // The action, and the state of the object.
};

constexpr std::size_t usual_history = 10;
// The record has to hold an entry for each.
constexpr std::size_t longest_history = 200;
constexpr std::size_t longest_message = 500;

struct Task {
  plan::Options options;
  compat::Options kapp;
  Objects documents;
  std::string message;
  std::size_t history_max = usual_history;
  std::optional<Expectation> expected;
  std::set<ObjectId> spared;  // Not pruned, although the documents lack them.
};

// The options and documents, as a JSON object that also has the members of `more`.
std::string encode_task(const Task& task, Json more);
// Throws if it is damaged, or of a newer format. `what` names it in messages.
Task decode_task(Json stored, const std::string& what);

// `task`, with the documents of `earlier` and all that gave them their meaning. No hook runs.
Task repeating(Task task, Task earlier);

}  // namespace davit::state
