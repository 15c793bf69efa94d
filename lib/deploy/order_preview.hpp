// Plans that are made only for their order, and never run.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::deploy {

// As if the cluster were empty or, for a delete, held just these objects. `served` may be empty.
plan::Plan plan_offline(const plan::Options& options, const Objects& documents, const Discovery& served = {});

// The same for the live objects of an app. It has no errors.
plan::Plan plan_of_live(kube::Client& client, const plan::Options& options);

}  // namespace davit::deploy
