// The order around webhooks and APIServices: the backend, then the configuration, then what it intercepts.
#pragma once

#include "graph/resolve.hpp"
#include "plan/object_set.hpp"

namespace davit::plan {

void webhook_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules);

}  // namespace davit::plan
