// The kinds that run pods.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

bool is_workload(const ObjectId& id);

// The path of a workload's pod spec, such as "spec.template.spec".
std::string pod_spec_path(const ObjectId& workload);
// Such as "spec.template.metadata".
std::string pod_metadata_path(const ObjectId& workload);
const Json& pod_labels(const Object& workload);

// The kinds that replace their pods when their template changes.
bool rolls_out(const ObjectId& id);

// Jobs and CronJobs, whose pods are not meant to go on running.
bool runs_to_end(const ObjectId& id);
// How many pods a workload is to keep running. For a DaemonSet, only its status tells.
std::size_t pod_count(const Object& workload);

// How many pods a rolling update of `pods` may have down at once, and how many it may have on top.
struct RollingLimits {
  std::size_t unavailable = 0;
  std::size_t surge = 0;
};
RollingLimits rolling_limits(const Object& workload, std::size_t pods);

// Init containers too. They point into the workload.
std::vector<const Json*> containers_of(const Object& workload);

// Whether the workload made this pod. Needs only the metadata of both, so it works after the workload is gone.
bool runs_pod(const Object& workload, const Object& candidate);

// The workload that a pod comes from, as far as its metadata tells; the pod itself if it has no owner.
ObjectId workload_of(const Object& running);

// Whether it is a pod that has neither ended nor been deleted.
bool is_running(const Object& candidate);

// A label selector, as a query, that narrows the search for a workload's pods. May be empty.
std::string pod_query(const Object& workload);

// Why a pod is not running or has failed; empty if nothing is wrong with it.
std::string pod_trouble(const Object& troubled);

// Whether the Service sends traffic to the workload's pods.
bool serves(const Object& workload, const Object& frontend);

// Quotas, limits and network policies: they should hold before a pod of their namespace starts.
bool constrains_pods(const ObjectId& id);

// Whether it is a claim that the StatefulSet made, and that will outlive it.
bool leaves_claim(const Object& workload, const Object& candidate);

// A StatefulSet that asks for its claims to be deleted with it.
bool deletes_claims(const Object& workload);

// A Job that the cluster deletes some time after it has finished.
bool deletes_itself(const Object& object);

}  // namespace davit::kinds
