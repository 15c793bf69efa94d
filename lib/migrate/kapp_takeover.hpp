// Finds the apps that kapp deployed, and their objects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"
#include "state/kapp_record.hpp"

namespace davit::migrate {

std::optional<state::KappApp> find_kapp_app(kube::Client& client, const AppName& app);

// An empty `ns` stands for all.
std::vector<state::KappApp> list_kapp_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings);

// Newest first.
std::vector<state::KappChange> list_kapp_changes(kube::Client& client, const state::KappApp& app);

// Adds to the snapshot's inventory what kapp wrote for the app, and kapp's records of it. For an app that is only a
// label, also what davit wrote.
void inherit_from_kapp(kube::Client& client, const state::KappApp& app, bool all_kinds, plan::DesiredState& want,
                       plan::ClusterState& cluster);

// For deleting an app: adds what its controllers made and marked as kapp.k14s.io/owned-for-deletion.
void inherit_owned_for_deletion(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster);

}  // namespace davit::migrate
