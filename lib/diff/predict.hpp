// What an apply would do, worked out locally for when the server cannot be asked.
#pragma once

#include "object/object.hpp"

namespace davit::diff {

// `live` with the manifest's values, and without the fields that only davit set and the manifest has dropped.
Object predict(const Object& live, const Object& manifest);

}  // namespace davit::diff
