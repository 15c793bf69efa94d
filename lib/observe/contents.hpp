// Looks into the Namespaces and CRDs that are to be deleted.
#pragma once

#include "kube/client.hpp"
#include "plan/cluster_state.hpp"

namespace davit::observe {

using ContentsByContainer = std::map<ObjectId, plan::Contents>;

// What is in each Namespace, or of each CRD's kind. `done` is never called at once.
void list_contents(kube::Client& client, const std::set<ObjectId>& containers, const Discovery& discovery,
                   std::function<void(ContentsByContainer)> done);

}  // namespace davit::observe
