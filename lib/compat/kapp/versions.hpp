// kapp's versioned objects: each change makes a new object, NAME-ver-N, and whatever names it follows.
#pragma once

#include <functional>
#include <string>

#include "compat/kapp/config.hpp"
#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::compat {

bool is_versioned(const Object& object);

// Reads one YAML document; null if it is not one.
using YamlReader = std::function<Json(const std::string&)>;

// Renames the versioned manifests, rewrites the references to them, and retains the older versions that are to stay.
// The snapshot must hold all of each version that kapp wrote.
void name_versions(plan::DesiredState& want, const plan::ClusterState& cluster, const Config& config,
                   const YamlReader& read_yaml);

}  // namespace davit::compat
