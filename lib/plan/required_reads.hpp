// What the planner needs to know of the cluster: at first, and once there is a draft.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace davit::plan {

struct Lookup {
  ObjectId id;
  ApiResource resource;
  bool whole = false;  // Otherwise its metadata is enough.
};

// The objects of the manifests and of the inventory.
std::vector<Lookup> first_lookups(const DesiredState& want, const ClusterState& cluster);

// A kind to be listed whole. If that is not allowed cluster-wide, `namespaces` are tried.
struct ListRequest {
  ApiResource resource;
  std::set<std::string> namespaces;
  bool everywhere = true;
};

struct RequiredReads {
  std::vector<Lookup> lookups;
  std::vector<graph::Node> dry_runs;
  std::vector<graph::Node> later_dry_runs;  // What they send depends on the other answers.
  std::vector<graph::Node> contents;
  std::vector<ListRequest> related_objects;
  bool caller = false;
  bool administrator = false;
  bool storage_classes = false;
};

// None for a draft that changes nothing and whose objects are ready.
RequiredReads required_reads(const Plan& draft, const ClusterState& cluster);

}  // namespace davit::plan
