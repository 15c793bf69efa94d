// All that the planner knows of the cluster.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "object/api_error.hpp"
#include "object/discovery.hpp"
#include "object/object.hpp"
#include "rbac/subjects.hpp"

namespace davit::plan {

struct InventoryEntry {
  std::string finished;  // For a hook, or a Job that deletes itself: the digest of the manifest that ran.

  bool operator==(const InventoryEntry&) const = default;
};

// Every object that the app has, or may have, made.
using Inventory = std::map<ObjectId, InventoryEntry>;

struct DryRun {
  Object applied;  // What the object would become, unless there is a refusal.
  ApiError error;
};

// What deleting a Namespace or a CRD would take with it.
struct Contents {
  Objects objects;                  // Metadata only.
  std::vector<std::string> unseen;  // Resources that could not be listed.
};

// Why an object without davit's marks is the app's all the same.
struct PreviousOwner {
  std::string from;        // Such as "kapp".
  bool is_record = false;  // That tool's own record of the app.
};

struct ClusterState {
  Discovery discovery;
  std::string app_id;
  bool has_record = false;
  Inventory inventory;

  // An object that was sought is either live, unreadable, or known to be absent.
  std::set<ObjectId> sought;
  std::map<ObjectId, Object> live;  // Often only the metadata.
  std::map<ObjectId, ApiError> unreadable;
  std::map<ObjectId, std::string> other_tools;  // Such as "the Helm release shop/web".

  std::map<ObjectId, PreviousOwner> previous_owners;

  // Filled only where the draft of the plan asks for them; see questions.hpp.
  std::map<ObjectId, DryRun> dry_runs;
  std::map<ObjectId, Contents> contents;
  std::optional<rbac::Principal> caller;
  bool is_administrator = false;
  std::optional<Objects> storage_classes;
  Objects related_objects;         // What the censuses found, whoever's it is.
  std::vector<ObjectId> unlisted;  // The kinds, each in a namespace or in none, that a census could not list.

  [[nodiscard]] const Object* find(const ObjectId& id) const {
    const auto found = live.find(id);
    return found == live.end() ? nullptr : &found->second;
  }
  [[nodiscard]] bool known_absent(const ObjectId& id) const {
    return sought.contains(id) && !live.contains(id) && !unreadable.contains(id);
  }
};

}  // namespace davit::plan
