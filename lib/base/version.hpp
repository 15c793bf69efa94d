// The release that this build is.
#pragma once

#include <string_view>

namespace davit {

std::string_view version();

}  // namespace davit
