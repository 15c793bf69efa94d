// What OLM installs for a bundle's ClusterServiceVersion.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

constexpr KindName cluster_service_version{"operators.coreos.com", "ClusterServiceVersion"};
constexpr KindName cluster_extension{"olm.operatorframework.io", "ClusterExtension"};

// The bundle's Deployments, accounts, roles, bindings and webhooks in `ns`. OLM makes up the names of all but the first
// two, so one object without a name stands for each such kind. The namespaced permissions are granted cluster-wide, as
// OLM does by default.
Objects installed_for(const Object& version, const std::string& ns);

}  // namespace davit::kinds
