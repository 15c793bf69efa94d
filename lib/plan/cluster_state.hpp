// All that the planner knows of the cluster.
#pragma once

#include "kinds/names.hpp"
#include "object/api_error.hpp"
#include "plan/inventory.hpp"
#include "rbac/grants.hpp"
#include "rbac/subjects.hpp"

namespace davit::plan {

struct DryRun {
  Object applied;  // What the object would become, unless there is an error.
  ApiError error;
  ApiError replacement_error;  // Why it could not be made anew, if its strategy may ask for that.
  // For a manifest that does not fit its schema, of which the server names only the first fault: all that it has.
  FieldErrors field_errors;
  bool in_other_namespace = false;  // Its own is yet to be made, so only the errors of validation count.
  // For a refused update: the managers, each with the fields that it added, without which the update would pass.
  std::map<std::string, std::vector<std::string>> in_the_way;
};

// Of an app whose marks are on an object of the manifests.
struct OtherApp {
  std::string id;  // Empty if it has no record.
  Inventory inventory;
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

// The app's record, as far as it bears on a plan.
struct RecordState {
  bool exists = false;
  std::string app_name;  // An earlier one, if the app is to be renamed.
  ApiError error;        // The caller may not read it, so there may be one.
  bool ever_succeeded = false;
  bool last_succeeded = false;
};

// What the other apps of a stack will have deleted.
struct Departures {
  std::set<std::string> app_ids;
  std::set<ObjectId> objects;
};

// What the other apps of a stack mean for one.
struct Siblings {
  Objects coming;  // They will have made these, or changed them if they are CRDs, by its turn.
  std::shared_ptr<const Departures> going;
  std::set<ObjectId> moving_in;  // It takes these from them.
};

struct ClusterState {
  Discovery discovery;
  std::string app_id;
  RecordState record;
  Siblings siblings;
  Inventory inventory;

  // An object that was sought is either live, unreadable, or known to be absent.
  std::set<ObjectId> sought;
  std::map<ObjectId, Object> live;  // Often only the metadata.
  std::map<ObjectId, ApiError> unreadable;
  std::map<ObjectId, PreviousOwner> previous_owners;
  std::map<std::string, OtherApp> other_apps;  // By "namespace/name"; without those whose record cannot be read.

  // Filled only where the draft of the plan asks for them; see required_reads.hpp.
  std::map<ObjectId, DryRun> dry_runs;
  std::map<ObjectId, Contents> contents;
  std::optional<rbac::Principal> caller;
  std::optional<bool> is_administrator;
  rbac::Grants missing_rights;
  std::optional<Objects> storage_classes;
  std::set<GroupKind> reported_kinds;  // Some resource of each has a status.
  Objects related_objects;             // What the lists found, whoever's it is.
  std::set<ObjectId> listed;           // The kinds, each in a namespace or in all, for which lists were asked.
  std::vector<std::string> namespaces_of_namesakes;  // Where there is an app of the same name.
  std::vector<ObjectId> unlisted;  // The kinds, each in a namespace or in none, that could not be listed.

  [[nodiscard]] const Object* find(const ObjectId& id) const {
    const auto found = live.find(id);
    return found == live.end() ? nullptr : &found->second;
  }
  // Null also for one that is being deleted, be it with its Namespace.
  [[nodiscard]] const Object* find_staying(const ObjectId& id) const {
    const Object* found = find(id);
    const Object* its_namespace = find(kinds::namespace_id(id.ns));
    return found == nullptr || found->terminating() || (its_namespace != nullptr && its_namespace->terminating())
               ? nullptr
               : found;
  }
  [[nodiscard]] bool is_other_tools_record(const ObjectId& id) const {
    return previous_owners.contains(id) && previous_owners.at(id).is_record;
  }
  [[nodiscard]] bool known_absent(const ObjectId& id) const {
    return sought.contains(id) && !live.contains(id) && !unreadable.contains(id);
  }
};

}  // namespace davit::plan
