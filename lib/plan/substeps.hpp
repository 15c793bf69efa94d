// A change that Kubernetes refuses as one write is a step with substeps. Each substep looks before it writes, and is
// planned from what the cluster shows, so the run after a kill plans those that are left.
#pragma once

#include "rbac/grants.hpp"

namespace davit::plan {

struct Substep {
  enum class Kind : std::uint8_t {
    patch,         // `body` is a merge patch for each object.
    await_size,    // Until each claim has the size that it asks for, or only a node can do the rest.
    delete_alone,  // Stores a copy of the workload, and deletes the workload without what it owns.
    recreate,      // Makes the workload from its copy, with `body` over the spec, and deletes the copy.
    rewrite,       // Every object of the resource, unchanged.
    delete_stuck,  // Each of the pods, if it blocks the rollout. This alone follows the step's own write.
  };

  Kind kind = Kind::patch;
  ApiResource resource;
  std::vector<ObjectId> objects;
  Json body;
  std::string reason;
  std::string subresource;
};

using Substeps = std::vector<Substep>;

// As JSON spells them, in the order of the enum.
constexpr std::string_view substep_names[] = {"patch", "await", "delete", "create", "rewrite", "delete-if-stuck"};
inline std::string_view name_of(Substep::Kind kind) { return substep_names[static_cast<std::size_t>(kind)]; }

// "patch PersistentVolumeClaim/data-db-0: to 2Gi". `ns` is the namespace that goes without saying.
std::string describe(const Substep& substep, const std::string& ns);

// What a step does beyond its operation.
struct Upgrade {
  struct Neighbour {
    ObjectId id;
    std::string reason;
  };

  Substeps substeps;
  std::vector<Neighbour> follows;   // Steps that have to be settled first.
  std::vector<Neighbour> precedes;  // Steps that wait until this one is settled.
  std::vector<ObjectId> adopts;     // ReplicaSets in the inventory that are the Deployment's own after this step.
  rbac::Grants rights;
  bool is_superseded = false;  // A ReplicaSet whose Deployment has other pods by the time that it is deleted.

  [[nodiscard]] bool has(Substep::Kind kind) const { return std::ranges::count(substeps, kind, &Substep::kind) > 0; }
  // Whether the workload is deleted and made anew while its pods go on running.
  [[nodiscard]] bool keeps_pods() const { return has(Substep::Kind::delete_alone); }
};

}  // namespace davit::plan
