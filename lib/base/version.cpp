#include "base/version.hpp"

namespace davit {

std::string_view version() { return DAVIT_VERSION; }

}  // namespace davit
