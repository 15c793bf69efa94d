// The options that shape a plan.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/time.hpp"
#include "object/id.hpp"

namespace davit::plan {

enum class Goal : std::uint8_t {
  deploy,
  delete_app,
  delete_objects,  // Those in the manifests, whoever made them.
  run_hooks,       // Those of `Options::hook_phase`, and nothing else.
};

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

// [NS/]NAME:KEY=VALUE or [NS/]NAME:KEY-. Throws if it is neither.
AnnotationEdit parse_annotation_edit(std::string_view text);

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

  // Whether a run covers only some of the app's objects.
  [[nodiscard]] bool is_partial() const { return patch || !filter.empty() || !diff_filter.empty(); }
};

struct Options {
  Goal goal = Goal::deploy;
  AppName app;  // Its namespace is also that of manifests that name none, unless `default_ns` is set.
  std::string default_ns;
  std::string into_ns;
  std::map<std::string, std::string> map_ns;
  bool preview = false;  // Nothing will be written, so the right to write is not required.
  bool wait = true;
  bool check_creates = true;
  bool skip_unserved = false;
  bool delete_foreign = false;
  bool take_over = false;
  bool revert_edits = false;
  UpdateStrategy update = UpdateStrategy::update;
  std::optional<bool> guard;               // None to go on as before.
  std::optional<std::size_t> history_max;  // Likewise.
  std::vector<AnnotationEdit> annotation_edits;
  std::map<std::string, std::string> record_labels;
  bool create_namespace = false;
  bool runs_hooks = true;
  HookPhase hook_phase = HookPhase::none;  // None where that follows from the goal and the app's history.
  std::string stack;  // "namespace/name" of the stack that deploys the app. Empty to go on as before.
  // Objects that other apps of the stack have. They are neither applied nor pruned, and may be depended on.
  std::set<ObjectId> elsewhere;
  // The documents are those of a revision. Which app of a stack has an object is not for those to say.
  bool repeats_revision = false;
  bool ignores_dependents = false;
  bool rolls_back = false;  // If it fails. That takes rights of its own.
  std::int64_t now = 0;     // Nanoseconds since 1970. It is given, so that planning again gives the same plan.
  KappOptions kapp;

  // Whether the documents are what is to be written. For deleting an app, they are its hooks.
  [[nodiscard]] bool applies_documents() const { return goal != Goal::delete_objects; }
  [[nodiscard]] Timestamp time() const { return Timestamp(std::chrono::floor<std::chrono::seconds>(Duration(now))); }
  [[nodiscard]] const std::string& usual_ns() const { return default_ns.empty() ? app.ns : default_ns; }
  // The namespace that goes without saying in the names of a plan's objects.
  [[nodiscard]] const std::string& implied_ns() const { return into_ns.empty() ? usual_ns() : into_ns; }
};

}  // namespace davit::plan
