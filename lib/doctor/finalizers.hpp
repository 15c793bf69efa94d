// The last resort: takes the finalizers that are not Kubernetes' own off what is stuck.
#pragma once

#include "doctor/examine.hpp"

namespace davit::doctor {

struct Removal {
  Object object;
  std::vector<std::string> finalizers;
  diagnosis::Advice orphans;
};

// For the named object or, if that is a Namespace, for what is stuck in it too. Throws if there is none.
std::vector<Removal> removals_for(kube::Client& client, const Examination& examination, const diagnosis::Scope& scope);

// Throws if the object is another by now, or its finalizers have changed.
void remove_finalizers(kube::Client& client, const Discovery& discovery, const Removal& removal);

// Until the objects are gone, or the time is up. Returns whether they are.
bool await_gone(kube::Client& client, const Discovery& discovery, const std::set<ObjectId>& ids, Duration timeout);

}  // namespace davit::doctor
