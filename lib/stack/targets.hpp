// Which targets and apps a run is for, and the connection to each target.
#pragma once

#include "stack/apps.hpp"

namespace davit::stack {

// Each after those that it needs. Throws if the selection names what the file lacks.
std::vector<Target> selected_targets(const Stack& stack, const Selection& selection);

// With which a command in a hint connects as this run does.
CommandLine flags_for(const kube::ConfigOptions& config);

// Throws if it cannot be reached, or is not the cluster that it is pinned to.
Connection connect(const Target& target, const Options& options);

// All the selected ones, at once. Throws all that is wrong.
std::vector<Connection> connect_all(const Stack& stack, const Options& options);

// As far as the file and the kubeconfig tell, without connecting to the target.
bool is_on_cluster_of(const Target& target, const Connection& connection, const Options& options);

// "shop", or "prod/shop".
std::string label_of(const std::string& target, const std::string& app);

}  // namespace davit::stack
