// The Pod Security Standards, for a Namespace whose level the server does not enforce yet. Where releases of Kubernetes
// differ, this is as lenient as any of them.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

struct SecurityLevel {
  std::string name;     // Empty if the Namespace names none.
  std::string version;  // Such as v1.25; empty for the latest.

  bool operator==(const SecurityLevel&) const = default;
};

SecurityLevel enforced_level(const Object& its_namespace);

// Each names a field, as in "hostNetwork=true".
std::vector<std::string> violations_of(const SecurityLevel& level, const Object& candidate);

}  // namespace davit::kinds
