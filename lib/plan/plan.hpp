// The plan: a value that says what will be done to each object, and in which order.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "diff/fields.hpp"
#include "graph/dag.hpp"
#include "health/readiness.hpp"
#include "object/field_takeover.hpp"
#include "object/marks.hpp"
#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::plan {

// How a manifest, or a flag for all of them, allows a replacement. The spelling is kapp's.
constexpr std::string_view update_strategy_annotation = "kapp.k14s.io/update-strategy";

enum class Action : std::uint8_t {
  create,
  update,
  replace,  // Delete and create, because the server refuses the change in place.
  adopt,
  take_over,
  remove,
  orphan,
  unknown,  // In a preview, an object that the user may not read.
  await,    // Someone else is to make it.
  skip,     // It is left as it is, whatever the manifest says.
  keep,
};

inline constexpr std::array all_actions{Action::create,    Action::update, Action::replace, Action::adopt,
                                        Action::take_over, Action::remove, Action::orphan,  Action::await,
                                        Action::unknown,   Action::skip,   Action::keep};

// What the server has said about a write.
enum class Check : std::uint8_t {
  not_needed,
  due,  // Only in a draft.
  passed,
  deferred,       // It cannot be judged until earlier steps are done.
  not_permitted,  // The user may not dry-run it, so it was compared locally.
};

// What a step is given a bounded time to show, although it would count as ready without.
enum class GracePeriod : std::uint8_t { none, first_status, generated_token };

// How one object is treated, as the options and its annotations ask.
struct Policy {
  UpdateStrategy update = UpdateStrategy::update;
  FieldRules fields;
  bool awaited = true;  // Otherwise only where order needs it.
  bool examines_pods = true;
  std::function<health::Readiness(const Object&)> readiness;  // If not by the rule of its kind.
  bool is_run = false;  // The record remembers that it has run, since the object may not stay.
  bool deleted_on_success = false;
  bool deleted_on_failure = false;
};

struct Step {
  Action action = Action::keep;
  Object object;  // The manifest; for remove and release, the live object.
  ApiResource resource;
  std::optional<Object> live;  // For a create: a namesake that is being deleted, and has to go first.
  Marks marks;
  std::vector<diff::Change> changes;
  Check check = Check::not_needed;
  std::string note;  // Why it is released, or cannot be judged yet.

  std::vector<std::string> unset;  // For a release: annotations that come off with the marks.

  std::vector<std::string> unset_quietly;                     // More of those, which are no news.
  std::map<std::string, std::optional<std::string>> relabel;  // For a release: labels to set, or to take off.
  std::vector<std::string> hand_edits;                        // Paths of fields that someone added with kubectl.
  FieldTakeover claim = FieldTakeover::nothing;
  std::vector<std::string> claimed_managers;  // Whose fields become davit's, besides those of `claim`.
  std::optional<PreviousOwner> previous_owner;
  bool autoscaled = false;
  Policy policy;

  bool wait = false;  // Until it is ready, or gone.
  GracePeriod patience = GracePeriod::none;

  [[nodiscard]] const ObjectId& id() const { return object.id(); }
  [[nodiscard]] bool leaves() const { return action == Action::remove || action == Action::orphan; }
  [[nodiscard]] bool writes() const { return action != Action::keep && action != Action::skip; }
  [[nodiscard]] bool claims() const { return claim != FieldTakeover::nothing || !claimed_managers.empty(); }
  [[nodiscard]] bool is_other_tools_record() const { return previous_owner && previous_owner->is_record; }
  [[nodiscard]] bool has_readiness() const { return policy.readiness || health::has_readiness(object); }
  [[nodiscard]] health::Readiness readiness_of(const Object& existing) const;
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
  std::vector<std::string> notes;  // Sentences about the plan as a whole.
  Diagnostics warnings;
  Diagnostics problems;  // A plan with problems is not run.
  bool raced = false;    // One of them comes from a change in the cluster while it was being made.
  Diagnostics denials;   // Problems too, unless a list of the missing rights takes their place.

  [[nodiscard]] std::size_t count(Action action) const;
  [[nodiscard]] bool writes() const;

  // The step that creates or deletes the Namespace of the app's record.
  [[nodiscard]] std::optional<graph::Node> record_namespace_step() const;
};

// Whether someone who approved one plan has approved the other.
bool same_changes(const Plan& a, const Plan& b);

// "2 to create, 1 to update, 31 unchanged".
std::string summary(const Plan& plan);

std::string_view name_of(Action action, bool done = false);

}  // namespace davit::plan
