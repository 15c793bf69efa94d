// Whose a live object is: the app's, another app's or another tool's.
#pragma once

#include "plan/cluster_state.hpp"

namespace davit::plan {

// Takes the app's id from its marked objects when its record is missing: an earlier run was cut short before it
// made the record, or the record was deleted.
void recover_app(const AppName& app, ClusterState& cluster);

// An empty one if the app's inventory lacks the object.
const InventoryEntry& entry_of(const ObjectId& id, const ClusterState& cluster);
std::optional<PreviousOwner> previous_owner_of(const ObjectId& id, const ClusterState& cluster);

bool has_davits_fields(const Object& live);
bool is_own(const Object& live, const AppName& app, const ClusterState& cluster);
bool is_adopted(const Object& live, const ClusterState& cluster);
// Marks come along when an object is copied, so they are another app's only if its inventory confirms them.
bool is_of_other_app(const Object& live, const AppName& app, const ClusterState& cluster);

// Such as "the app shop/web"; empty if it is nobody's.
std::string other_owner(const Object& live, const AppName& app, const ClusterState& cluster);
std::string hint_about_other_owner(const Object& live, const AppName& app, const ClusterState& cluster);

}  // namespace davit::plan
