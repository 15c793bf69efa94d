// From the arguments of -f to objects that know their file and line.
#pragma once

#include "manifest/objects.hpp"

namespace davit::source {

struct Files {
  std::vector<std::string> inputs;
  bool allow_empty = false;  // Otherwise no objects at all is an error: the renderer before a pipe may have failed.
};

// Parses while `meanwhile` runs. Throws all the errors together; if `meanwhile` throws too, those are the ones
// reported.
manifest::Loaded load(const Files& files, const std::function<void()>& meanwhile = [] {});

}  // namespace davit::source
