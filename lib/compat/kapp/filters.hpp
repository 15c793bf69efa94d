// kapp's filters , which narrow a run to some of its objects.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::compat {

// "and", "or" and "not" around "resource", which holds lists: kinds, names, namespaces, kindNames, kindNamespaces,
// kindNsNames, labels and ages. Each list that is there must have an entry that matches.
class Filter {
 public:
  // The empty text lets everything pass. Throws if it is malformed.
  Filter(const std::string& text, Timestamp now);

  // The age is that of `live`, which may be null.
  [[nodiscard]] bool passes(const Object& object, const Object* live) const;
  // For --diff-filter, whose leaves are ops, newResource and existingResource. A delete has no `manifest`.
  [[nodiscard]] bool passes(std::string_view op, const Object* manifest, const Object* live) const;

 private:
  Json expression_;
  Timestamp now_;
};

// Leaves alone what --filter or --patch leaves out.
void apply_filter(plan::DesiredState& want, const plan::ClusterState& cluster);

// Marks the objects whose change --diff-filter would leave out.
void apply_diff_filter(plan::DesiredState& want, const plan::ClusterState& cluster);

}  // namespace davit::compat
