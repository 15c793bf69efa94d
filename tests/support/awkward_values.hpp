// Random JSON values whose strings are hard to write as YAML.
#pragma once

#include <random>

#include "base/json.hpp"

namespace davit::test {

// Lists and maps nest at most `depth` deep.
Json awkward_value(std::mt19937& random, int depth);

}  // namespace davit::test
