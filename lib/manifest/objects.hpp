// From the arguments of -f to objects that know their file and line.
#pragma once

#include <vector>

#include "manifest/document.hpp"
#include "object/object.hpp"

namespace davit::manifest {

struct Loaded {
  Objects objects;
  Diagnostics problems;
  Diagnostics warnings;
};

// Lists are flattened.
Loaded objects_in(std::vector<File> files);

// Throws all the problems together, with those of reading the files. Unless `allow_empty`, no objects at all is one of
// them: the renderer before a pipe may have failed.
Loaded load_files(std::vector<File> files, Diagnostics problems, bool allow_empty);

}  // namespace davit::manifest
