// The first half of planning: whose each object is, and so what is to be done with it, judged from its metadata.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

// Takes the app's id from its marked objects when its record is missing: an earlier run was cut short before it
// made the record, or the record was deleted.
void recover_app(const AppName& app, ClusterState& cluster);

bool is_own(const Object& live, const AppName& app, const ClusterState& cluster);

// Steps without order. Those that need the server's word have Check::due.
Plan draft(const DesiredState& want, const ClusterState& cluster);

// Takes in the answers on which the body of a dry run depends.
void refine(Plan& draft, const ClusterState& cluster);

}  // namespace davit::plan
