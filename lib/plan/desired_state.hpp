// What the user asks for.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "object/discovery.hpp"
#include "object/object.hpp"
#include "plan/settings.hpp"

namespace davit::plan {

enum class Goal : std::uint8_t {
  deploy,
  delete_app,
  delete_objects,  // Those in the manifests, whoever made them.
};

// What is done when the manifest differs from the object.
enum class UpdateStrategy : std::uint8_t { update, replace_if_immutable, replace, skip };

// By kapp's names for them.
std::optional<UpdateStrategy> update_strategy_named(std::string_view name);
std::string_view name_of(UpdateStrategy strategy);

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
  std::optional<bool> guard;  // None to go on as before.
  std::vector<AnnotationEdit> annotation_edits;
  std::map<std::string, std::string> record_labels;

  [[nodiscard]] const std::string& usual_ns() const { return default_ns.empty() ? app.ns : default_ns; }
};

struct DesiredState {
  Options options;
  Discovery discovery;  // The cluster's kinds, and those that the manifests define.
  Objects manifests;
  std::set<ObjectId> skipped;    // In the manifests but not served: neither applied nor pruned.
  std::set<ObjectId> faulty;     // Among `manifests`, with a problem that makes a dry run pointless.
  std::set<ObjectId> partial;    // Among `manifests`, but only a few fields of an object that must exist.
  std::set<ObjectId> untouched;  // Among `manifests`, but not to be written.
  std::set<ObjectId> expected;   // Among `untouched`, and to be awaited if it does not exist.
  std::set<ObjectId> retained;   // In the inventory only, and not to be pruned.
  Settings settings;
  std::map<ObjectId, std::vector<std::string>> unset;  // Annotations that --sa-annotation removes.
  Diagnostics problems;
  Diagnostics warnings;
};

// Gives each document its namespace, prepares it for applying, merges duplicates and sets aside what is not served.
DesiredState make_desired_state(Options options, Objects documents, const Discovery& served);

}  // namespace davit::plan
