// Finds the objects of an app that kapp deployed, so that a deploy takes them over.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"
#include "state/kapp_record.hpp"

namespace davit::migrate {

// Adds to the inventory what kapp wrote for the app, and kapp's records of it. For an app that is only a
// label, also what davit wrote.
void add_kapp_objects(kube::Client& client, const state::KappApp& app, plan::DesiredState& want,
                      plan::ClusterState& cluster);

// For deleting an app: adds what its controllers made and marked as kapp.k14s.io/owned-for-deletion.
void add_owned_for_deletion(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster);

}  // namespace davit::migrate
