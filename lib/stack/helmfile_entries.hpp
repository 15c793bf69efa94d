// Makes apps of the releases of a helmfile.
#pragma once

#include "stack/stack.hpp"

namespace davit::stack {

// The stack file's own entries of a target, and one for each release. `usual` has the target and the stack's defaults.
Entries with_releases(Entries entries, const std::string& helmfile, const Entry& usual);

}  // namespace davit::stack
