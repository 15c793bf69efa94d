// All that pure code knows of the cluster. What it asks for and does not know yet is "unknown", and is noted in
// `wanted`. Once that has been read, the code runs again.
#pragma once

#include <span>

#include "base/containers.hpp"
#include "base/time.hpp"
#include "kinds/names.hpp"
#include "object/api_error.hpp"
#include "plan/history.hpp"
#include "plan/inventory.hpp"
#include "plan/reads.hpp"
#include "plan/settings.hpp"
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
  Json remnants;  // A field set that has to become davit's first, or the update is refused.
};

// The record of another app.
struct OtherApp {
  std::string id;  // Empty if there is no record.
  Inventory inventory;
  Members members;
  std::string error;  // Why the record cannot be read.
};

struct Answer {
  Objects objects;
  ApiError error;
};

struct Listed {
  std::span<const Object> objects;
  bool is_known = false;  // Not while the list is unread, nor if it cannot be read.
  ApiError error;
};

struct Found {
  const Object* object = nullptr;
  bool is_absent = false;  // Only on evidence.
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

// What the copy of a workload means, which a run that was cut short has left.
enum class Copy : std::uint8_t {
  stands_in,  // The workload is deleted, and `live` holds the copy in its place.
  is_left,    // The workload is there.
};

// The app's record, as far as it bears on a plan.
struct RecordState {
  bool exists = false;
  std::string app_name;  // An earlier one, if the app is to be renamed.
  ApiError error;        // The caller may not read it, so there may be one.
  bool ever_succeeded = false;
  bool last_succeeded = false;
  Settings settings;
  std::vector<Revision> revisions;
};

// What the other apps of a stack will have deleted by the time that one prunes, and what they may then still need.
struct Departures {
  std::set<std::string> app_ids;
  std::set<ObjectId> objects;
  std::map<ObjectId, Object> staying_resources;  // The manifests of the custom resources that the run writes.
  std::set<GroupKind> kinds_left_out;            // The custom kinds of the apps that it leaves out.
};

// What the apps of a stack are going to write, which a chart may look up.
struct StackObjects {
  struct Entry {
    Object manifest;
    std::string app;  // "namespace/name".
  };

  std::map<ObjectId, Entry> objects;
  Objects definitions;  // The CRDs among them.

  // Of the other apps than `app`.
  [[nodiscard]] std::vector<const Entry*> matching(const Query& query, const AppName& app) const;
};

// What the other apps of a stack mean for one.
struct RestOfStack {
  Objects coming;  // They will have made these, or changed them if they are CRDs, by its turn.
  std::shared_ptr<const Departures> going = std::make_shared<Departures>();
  std::set<ObjectId> moving_in;  // The app takes these from the others.
  std::shared_ptr<const StackObjects> objects;
  // Only for a release of a helmfile: all that the run is to write. The rest of its Helm release is to be pruned.
  std::shared_ptr<const StackObjects> of_helmfile;
  // The Helm releases that the plan has shown to stay. The others may have taken the rest of one by the app's turn.
  std::set<std::string> staying_releases;
};

struct ClusterState {
  Discovery discovery;
  std::string app_id;
  RecordState record;
  RestOfStack rest_of_stack;
  Inventory inventory;

  // An object that was sought is either live, unreadable, or known to be absent.
  std::set<ObjectId> sought;
  std::map<ObjectId, Object> live;  // Often only the metadata.
  std::map<ObjectId, ApiError> unreadable;
  std::map<ObjectId, PreviousOwner> previous_owners;
  std::map<ObjectId, Copy> copies;
  std::map<std::string, OtherApp> other_apps;  // By "namespace/name".

  // The answers to the other kinds of Reads.
  std::map<Query, Answer> answers;  // The objects of each are sorted.
  std::map<ObjectId, DryRun> dry_runs;
  std::map<std::string, Answer> trials;
  std::map<ObjectId, Contents> contents;
  std::optional<rbac::Principal> caller;
  std::optional<bool> is_administrator;
  rbac::Grants missing_rights;

  std::set<GroupKind> reported_kinds;  // Some resource of each has a status.
  Objects related_objects;             // What the lists found, whoever's it is.
  std::set<ObjectId> listed;           // The kinds, each in a namespace or in all, for which lists were asked.
  std::vector<ObjectId> unlisted;      // The kinds, each in a namespace or in none, that could not be listed.

  Timestamp now = time_now();
  mutable Reads wanted;

  // These ask for what they do not know. A wider list, or a list of whole objects, serves as an answer.
  void ask(std::vector<Lookup> lookups) const { append(wanted.lookups, std::move(lookups)); }
  Listed list(const Query& query) const;
  Listed list(KindName kind, const std::string& ns, bool whole) const;
  Found get(const ObjectId& id, bool whole = false) const;
  // Null until it has been tried. Only the answer to a create has an object.
  const Answer* try_write(const Trial& trial) const;
  // The metadata of all that is stored in a namespace or, without one, in the cluster. Events and Leases are left out.
  std::vector<const Object*> everything_in(const std::string& ns, const std::string& labels = {}) const;
  // False if the Namespace is gone or is being deleted.
  bool takes_new_objects(const std::string& ns) const;
  const OtherApp* record_of(const std::string& app) const;
  // The records of the apps with this name, in all namespaces.
  Listed namesakes_of(const AppName& app) const;

  // What the queries could not read, and why.
  [[nodiscard]] Diagnostics unseen() const;

  // These do not ask.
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
