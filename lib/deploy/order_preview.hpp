// Plans that are made only for their order, and never run.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::deploy {

// As if the cluster were empty or, for a delete, held just these objects. `served` may be empty.
plan::Plan plan_offline(const plan::Options& options, const Objects& documents, const Discovery& served = {});

// One that has a step for each manifest, every hook included, in the form in which it would be applied.
plan::Plan plan_of_manifests(plan::Options options, const Objects& documents, const Discovery& served);

// The manifests that a deploy applies, each in its namespace.
Objects applied_objects(const plan::Options& options, const Objects& documents, const Discovery& served);

// One for the live objects of an app. It has no errors.
plan::Plan plan_of_live(kube::Client& client, const plan::Options& options);

}  // namespace davit::deploy
