// What the planner needs to know of the cluster: at first, and once there is a draft.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace davit::plan {

struct Lookup {
  ObjectId id;
  Resource resource;
  bool whole = false;  // Otherwise its metadata is enough.
};

// The objects of the manifests and of the inventory.
std::vector<Lookup> first_lookups(const Intent& intent, const Snapshot& snapshot);

// A kind to be listed whole. If that is not allowed cluster-wide, `namespaces` are tried.
struct Census {
  Resource resource;
  std::set<std::string> namespaces;
  bool everywhere = true;
};

struct Questions {
  std::vector<Lookup> lookups;
  std::vector<graph::Node> dry_runs;
  std::vector<graph::Node> later_dry_runs;  // What they send depends on the other answers.
  std::vector<graph::Node> contents;
  std::vector<Census> bystanders;
  bool caller = false;
  bool administrator = false;
  bool storage_classes = false;
};

// None for a draft that changes nothing and whose objects are ready.
Questions questions(const Plan& draft, const Snapshot& snapshot);

}  // namespace davit::plan
