// From the arguments of -f to objects that know their file and line.
#pragma once

#include <string>
#include <vector>

#include "manifest/files.hpp"
#include "object/object.hpp"

namespace davit::manifest {

struct Loaded {
  Objects objects;
  Diagnostics problems;
  Diagnostics warnings;
};

// Lists are flattened.
Loaded objects_in(std::vector<File> files);

// Throws all the problems together. No objects at all is one of them: the renderer before a pipe may have failed.
Loaded load(const std::vector<std::string>& inputs);

}  // namespace davit::manifest
