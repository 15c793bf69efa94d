// The options of a run, grouped by who reads them. option_table.cpp says how users spell them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/shell.hpp"
#include "base/time.hpp"
#include "object/id.hpp"
#include "plan/finding.hpp"

namespace davit::plan {

enum class Goal : std::uint8_t {
  deploy,
  delete_app,
  delete_objects,  // Those in the manifests, whoever made them.
  run_hooks,       // Those of `Options::hook_phase`, and nothing else.
};

// Whether deleting an app leaves its objects, and to whom.
enum class Release : std::uint8_t { none, forget, to_helm };

// What a hook runs for.
enum class HookPhase : std::uint8_t { none, install, upgrade, rollback, delete_app, test, failure };

// What is done when the manifest differs from the object.
enum class UpdateStrategy : std::uint8_t { update, replace_if_immutable, replace, skip };

// By kapp's names for them.
std::optional<UpdateStrategy> update_strategy_named(std::string_view name);
std::string_view name_of(UpdateStrategy strategy);

// One --sa-annotation.
struct AnnotationEdit {
  std::string ns;  // May be empty.
  std::string account;
  std::string key;
  std::optional<std::string> value;  // None to remove it.
};

// What only kapp has flags for.
struct KappOptions {
  bool patch = false;       // Nothing is pruned.
  std::string filter;       // JSON; see compat/kapp/filters.hpp.
  std::string diff_filter;  // Likewise.
  bool allow_empty = false;
  bool override_ownership = false;
  std::string previous_app;

  bool allow_check = false;
  std::vector<std::string> allowed_namespaces;
  bool allow_all_namespaces = false;
  bool allow_cluster = false;

  bool default_scoping = true;
  bool ignore_failing_apis = false;
  bool search_all_kinds = false;
  Duration resource_timeout{};

  // Whether a run covers only some of the app's objects.
  [[nodiscard]] bool is_partial() const { return patch || !filter.empty() || !diff_filter.empty(); }
};

// Which namespace each manifest goes into.
struct Placement {
  std::string default_ns;  // Of manifests that name none. Empty for the app's.
  std::string into_ns;
  std::map<std::string, std::string> map_ns;
};

// What a deploy changes in the settings that an app remembers. An empty option leaves its setting as it is.
struct Remembered {
  std::optional<bool> guard;
  std::optional<std::size_t> history_max;
  std::vector<AnnotationEdit> annotation_edits;
  std::map<std::string, std::string> record_labels;
  std::string stack;  // "namespace/name" of the stack that deploys the app.
};

// How much a run does at once, and how long it waits.
struct Limits {
  std::size_t concurrency = 64;
  Duration wait_timeout = std::chrono::minutes(15);   // For each object.
  Duration apply_timeout = std::chrono::minutes(15);  // For an object that someone else is to make.
  Duration lock_timeout{};
  bool fail_early = true;  // Give up on a workload whose pods will not come up.
  bool halt_on_failed_write = false;
  bool halt_on_failed_wait = false;
  bool only_waits = false;  // For what an earlier run wrote, as that run would have.
};

// What stops a run that nobody watches, although its plan has no error.
struct Thresholds {
  std::set<Code> fail_on;
  std::optional<std::size_t> max_deletes;
};

struct Options {
  Goal goal = Goal::deploy;
  AppName app;
  Placement placement;
  Remembered remembered;
  Limits limits;
  Thresholds thresholds;
  KappOptions kapp;
  std::string message;           // For the history.
  CommandLine connection_flags;  // With which a command in a hint reaches the same cluster.

  // The planner reads the rest.
  Release release = Release::none;
  bool preview = false;  // Nothing will be written, so the right to write is not required.
  bool wait = true;
  bool check_creates = true;
  bool skip_unserved = false;
  bool delete_foreign = false;
  bool delete_claims = false;
  bool take_over = false;
  bool revert_edits = false;
  bool create_namespace = false;
  bool ignores_dependents = false;
  bool rolls_back = false;  // After a failure. A rollback takes rights of its own.
  UpdateStrategy update = UpdateStrategy::update;
  bool migrates_stored_versions = false;
  bool runs_hooks = true;
  HookPhase hook_phase = HookPhase::none;  // None where the phase follows from the goal and the app's history.
  // Objects that other apps of the stack have. They are neither applied nor pruned, and may be depended on.
  std::set<ObjectId> owned_by_others;
  bool prunes_last = false;  // After the post hooks, in stages that wait for the other apps of the stack.
  // The documents are a revision's, which has no say in which app of a stack has an object now.
  bool repeats_revision = false;
  bool with_whole_stack = false;  // It has that say after all, since the other apps go back with it.
  std::int64_t now = 0;  // Nanoseconds since 1970. The time is given, so that planning again gives the same plan.

  // Whether the documents are what is to be written. For deleting an app, they are its hooks.
  [[nodiscard]] bool applies_documents() const { return goal != Goal::delete_objects; }
  [[nodiscard]] Timestamp time() const { return Timestamp(std::chrono::floor<std::chrono::seconds>(Duration(now))); }
  [[nodiscard]] const std::string& usual_ns() const {
    return placement.default_ns.empty() ? app.ns : placement.default_ns;
  }
  // The namespace that goes without saying in the names of a plan's objects.
  [[nodiscard]] const std::string& implied_ns() const {
    return placement.into_ns.empty() ? usual_ns() : placement.into_ns;
  }
};

}  // namespace davit::plan
