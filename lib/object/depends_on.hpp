// The annotation config.kubernetes.io/depends-on: references to objects, joined by commas. A reference is
// GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME.
#pragma once

#include "object/object.hpp"

namespace davit {

constexpr std::string_view depends_on_annotation = "config.kubernetes.io/depends-on";

// Nothing when a reference is malformed.
std::optional<std::vector<ObjectId>> parse_depends_on(std::string_view text);
// What the object's own annotation names; none if that is malformed.
std::vector<ObjectId> declared_dependencies(const Object& object);
std::string format_depends_on(const std::vector<ObjectId>& ids);

}  // namespace davit
