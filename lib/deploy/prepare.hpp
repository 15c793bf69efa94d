// From documents to a plan: observes the cluster and calls the planner, in turn. It writes nothing.
#pragma once

#include "kube/client.hpp"
#include "observe/app_state.hpp"
#include "plan/plan.hpp"
#include "state/stored_input.hpp"

namespace davit::deploy {

plan::Plan plan_for(kube::Client& client, const observe::AppState& app_state, const state::Task& task);

// As if the cluster were empty or, for a delete, held just these objects. `served` may be empty.
plan::Plan plan_offline(const plan::Options& options, const Objects& documents, Discovery served = {});

// The same for the live objects of an app.
plan::Plan plan_of_live(kube::Client& client, const plan::Options& options);

// The documents that are to be applied, without a Config.
Objects without_config(Objects documents);

}  // namespace davit::deploy
