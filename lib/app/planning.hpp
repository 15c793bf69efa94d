// From documents to a plan: observes the cluster and calls the planner, in turn. It writes nothing.
#pragma once

#include <optional>

#include "app/situation.hpp"
#include "app/task.hpp"
#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::app {

plan::Plan plan_for(kube::Client& client, const Situation& situation, const Task& task);

// As if the cluster were empty or, for a delete, held just these objects. `served` may be empty.
plan::Plan plan_offline(const plan::Options& options, const Objects& documents, Catalog served = {});

// The same for the live objects of an app.
plan::Plan plan_of_live(kube::Client& client, const plan::Options& options);

// The documents that are to be applied, without a Config.
Objects without_config(Objects documents);

}  // namespace davit::app
