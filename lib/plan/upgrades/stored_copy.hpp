// The copy of a workload that is kept in a Secret while the workload is deleted and made anew. docs/state.md describes
// it; it is a stored format.
#pragma once

#include "plan/desired_state.hpp"

namespace davit::plan {

// A create gives every field to its one manager. The workload is made under this name, which thus shows that the copy's
// managers are yet to be put back.
constexpr std::string_view copy_manager = "davit-copy";
bool lacks_own_managers(const Object& workload);

ObjectId copy_id(const ObjectId& workload);
// The same for two states of a workload that differ only in their status.
Json copy_secret(const Object& workload);
// Nothing if the Secret is damaged, or is not the copy of that workload.
std::optional<Object> copy_in(const Object& secret, const ObjectId& workload);

// `spec` holds the fields of the spec that differ from the copy's.
Json body_from_copy(const Object& copy, const Json& spec);
// The managedFields that `made` is to get: the copy's, except that davit has the fields of the spec that differ.
Json managers_from_copy(const Object& copy, const Object& made);

// Asks for the copies that a killed run may have left, and lets each stand in for its workload in `cluster`. So all
// that follows plans as if the workload had not been deleted.
void ask_about_copies(const ClusterState& cluster);
void take_in_copies(DesiredState& want, ClusterState& cluster);

}  // namespace davit::plan
