// What the planner needs to know of the cluster: at first, and once there is a draft.
#pragma once

#include "graph/dag.hpp"
#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

struct Lookup {
  ObjectId id;
  ApiResource resource;
  bool whole = false;  // Otherwise its metadata is enough.
  bool alone = false;  // No list may stand in for it, since that would bring in others' Secrets.
};

// The objects of the manifests and of the inventory that have not been sought yet.
std::vector<Lookup> objects_to_read(const DesiredState& want, const ClusterState& cluster);

struct ListRequest {
  ApiResource resource;
  std::set<std::string> namespaces;
  bool everywhere = true;  // Then `namespaces` are only for a caller who may not list the whole cluster.
};

struct RequiredReads {
  std::vector<Lookup> lookups;
  std::vector<const Candidate*> dry_runs;
  std::vector<const Candidate*> later_dry_runs;  // What they send depends on the other reads.
  std::set<std::string> new_namespaces;          // Dry runs for these are made in another.
  std::set<ObjectId> contents;
  std::vector<ListRequest> lists;
  std::vector<ListRequest> samples;  // A few of each, to see whether any has a status.
  bool caller = false;
  bool administrator = false;
  bool storage_classes = false;
  std::optional<AppName> namesakes;
};

// For the whole draft, or `only` for some manifests. None for a draft that changes nothing and whose objects are ready.
RequiredReads required_reads(const Draft& draft, const ClusterState& cluster, const graph::Nodes& only = {});

// Takes in the reads on which the later dry runs depend.
void refine(Draft& draft, const ClusterState& cluster);

}  // namespace davit::plan
