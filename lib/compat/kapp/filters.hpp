// kapp's filters and allow-lists, which narrow a run to some of its objects.
#pragma once

#include <string>

#include "base/time.hpp"
#include "compat/options.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

// "and", "or" and "not" around "resource", which holds lists: kinds, names, namespaces, kindNames, kindNamespaces,
// kindNsNames, labels and ages. Each list that is there must have an entry that matches.
class Filter {
 public:
  // The empty text lets everything pass. Throws if it is malformed.
  Filter(const std::string& text, Timestamp now);

  // The age is that of `live`, which may be null.
  [[nodiscard]] bool passes(const Object& object, const Object* live) const;
  // For --diff-filter, whose leaves are ops, newResource and existingResource.
  [[nodiscard]] bool passes(const plan::Step& step) const;

 private:
  Json expression_;
  Timestamp now_;
};

Timestamp now_of(const Options& options);

// Leaves alone what the filter or --patch leaves out, and reports what the allow-lists forbid.
void narrow(plan::DesiredState& want, const plan::ClusterState& cluster, const Options& options);
void narrow_changes(plan::Plan& draft, const plan::ClusterState& cluster, const Options& options);

}  // namespace davit::compat
