// The pods that a write has a controller create, and the dry run of one of them. The dry run of the workload does not
// run their admission.
#pragma once

#include "plan/draft.hpp"

namespace davit::plan {

// How many pods the workload runs at once; for a DaemonSet that has no status yet, one.
std::size_t pods_at_once(const Object& workload);
// Whether the controller replaces all the pods of `before` with those of `after`.
bool rolls_pods(const Object& before, const Object& after);
// `before` is null for a workload that is new, or is made anew.
bool makes_pods(const Object* before, const Object& after);

// One of its pods, as the controller would send it. Its names are the same for every workload, so that equal templates
// give equal pods.
Object pod_of(const Object& workload);

// Null until it has been tried, and if the namespace is not there yet. The account and the classes that are not there
// yet are left out, since the server would refuse the pod for those and say no more.
const Answer* try_pod(const Object& pod, const ClusterState& cluster);
bool names_what_is_to_come(const Object& pod, const ClusterState& cluster);

// The first of the nodes, which in most clusters are enough to find one that fits.
Listed some_nodes(const ClusterState& cluster);
constexpr std::size_t nodes_in_sample = 20;

// The workload as the write will leave it, as far as that is known before any dry run.
Object as_planned(const PlannedObject& planned, bool is_new);

// Asks, in the round of the dry runs, for what the checks of its pods will need.
void ask_about_pods(const Candidate& candidate, const Options& options, const ClusterState& cluster);

}  // namespace davit::plan
