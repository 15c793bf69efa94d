// The plan: a value that says what will be done to each object, and in which order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diff/fields.hpp"
#include "graph/dag.hpp"
#include "object/claims.hpp"
#include "object/marks.hpp"
#include "plan/intent.hpp"
#include "plan/snapshot.hpp"

namespace davit::plan {

// How a manifest, or a flag for all of them, allows a replacement. The spelling is kapp's.
constexpr std::string_view update_strategy_annotation = "kapp.k14s.io/update-strategy";
constexpr std::string_view replace_strategy = "fallback-on-replace";

enum class Action : std::uint8_t {
  create,
  update,
  replace,  // Delete and create, because the server refuses the change in place.
  adopt,
  take_over,
  remove,
  release,
  unknown,  // In a preview, an object that the user may not read.
  keep,
};

// What the server has said about a write.
enum class Check : std::uint8_t {
  not_needed,
  due,  // Only in a draft.
  passed,
  deferred,       // It cannot be judged until earlier steps are done.
  not_permitted,  // The user may not dry-run it, so it was compared locally.
};

// What a step is given a bounded time to show, although it would count as ready without.
enum class Patience : std::uint8_t { none, first_status, generated_token };

struct Step {
  Action action = Action::keep;
  Object object;  // The manifest; for remove and release, the live object.
  Resource resource;
  std::optional<Object> live;  // For a create: a namesake that is being deleted, and has to go first.
  Marks marks;
  std::vector<diff::Change> changes;
  Check check = Check::not_needed;
  std::string note;  // Why it is released, or cannot be judged yet.

  std::vector<std::string> unset;  // For a release: annotations that come off with the marks.

  std::vector<std::string> hand_edits;  // Paths of fields that someone added with kubectl.
  Claim claim = Claim::nothing;
  bool autoscaled = false;
  bool may_replace = false;

  bool wait = false;  // Until it is ready, or gone.
  Patience patience = Patience::none;

  [[nodiscard]] const ObjectId& id() const { return object.id(); }
  [[nodiscard]] bool leaves() const { return action == Action::remove || action == Action::release; }
  [[nodiscard]] bool writes() const { return action != Action::keep; }
  // What is applied, over `existing` if there is such an object.
  [[nodiscard]] Json body(const Object* existing) const;
  [[nodiscard]] Object claimed(const Object& existing) const;
  // What `existing` would become, worked out locally.
  [[nodiscard]] Object predicted(const Object& existing) const;
};

struct Plan {
  Options options;
  std::string app_id;
  std::vector<Step> steps;
  graph::Dag order;                  // Node i is step i.
  std::vector<graph::Edge> dropped;  // Inferred edges that would have closed a cycle.
  Inventory inventory;               // What the record lists while the plan runs.
  Settings settings;
  Diagnostics warnings;
  Diagnostics problems;  // A plan with problems is not run.
  Diagnostics denials;   // Problems too, unless a list of the missing rights takes their place.

  [[nodiscard]] std::size_t count(Action action) const;
  [[nodiscard]] bool writes() const { return count(Action::keep) != steps.size(); }

  // The step that creates or deletes the Namespace of the app's record.
  [[nodiscard]] std::optional<graph::Node> home_step() const;
};

// Whether someone who approved one plan has approved the other.
bool same_changes(const Plan& a, const Plan& b);

// "2 to create, 1 to update, 31 unchanged".
std::string summary(const Plan& plan);

std::string_view name_of(Action action, bool done = false);

}  // namespace davit::plan
