// The marks by which Helm and kapp claim an object.
#pragma once

#include <string>

#include "object/object.hpp"

namespace davit::compat {

// Such as "the Helm release shop/web"; empty if no other tool claims the object.
std::string other_tool(const Object& live);

void remove_other_marks(Json& body);

}  // namespace davit::compat
