// What a current Kubernetes serves before anything is installed, for a chart that is rendered with no cluster to ask.
#pragma once

#include "object/discovery.hpp"

namespace davit::kinds {

// `version` is such as 1.33.2; empty for the newest that davit is tested with.
Discovery stock_discovery(const std::string& version);

}  // namespace davit::kinds
