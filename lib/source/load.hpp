// From the sources of manifests to objects that know where they came from.
#pragma once

#include <functional>

#include "manifest/objects.hpp"
#include "source/inputs.hpp"

namespace davit::source {

// Parses while `meanwhile` runs. Throws all the errors together; if `meanwhile` throws too, those are the ones
// reported. Without `allow_empty`, no objects at all is an error: the renderer before a pipe may have failed.
manifest::Loaded load(const Inputs& inputs, bool allow_empty, const std::function<void()>& meanwhile = [] {});

// Names the hooks that have only a generateName. The same documents give the same names, so that a plan can be made
// again and a hook found again; any change gives others.
void name_hooks(Objects& documents);

}  // namespace davit::source
