// What each workload and claim of a namespace has of a quota now, and what it is going to ask for.
#pragma once

#include "checks/pods/pods.hpp"

namespace davit::checks {

struct Demand {
  const Step* step = nullptr;  // Only if it is this plan that asks for more.
  Objects present;             // Its pods, or the claim.
  std::size_t staying = 0;     // How many of those are there at rest.
  Object next;                 // One new pod, or the claim as it will be.
  std::size_t added = 0;       // How many of those there are at rest.
  bool ends = false;           // Its pods only need room for one, at some time.
  bool is_pruned = false;
  bool has_others_first = false;  // Other apps of the stack may have made room by its turn.

  // Of a rolling Deployment.
  std::size_t ready = 0;
  std::size_t kept_available = 0;
  std::size_t surge = 0;
  bool runs_beside_old = false;  // All its old pods stay until all the new ones are ready.
};

// Of one resource of one quota.
struct Share {
  double now = 0;
  double at_rest = 0;
  double one_pod = 0;  // For a claim, by how much it grows.
};

Share share_of(const Demand& demand, const Object& quota, const std::string& resource);

std::vector<Demand> demands_for_pods(const std::string& ns, std::span<const Object> pods,
                                     const std::vector<Starting>& starting, const NamespaceRules& rules,
                                     const Impact& impact);
std::vector<Demand> demands_for_claims(const std::string& ns, std::span<const Object> claims,
                                       const NamespaceRules& rules, const Impact& impact);

}  // namespace davit::checks
