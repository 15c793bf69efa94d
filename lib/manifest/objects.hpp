// From the bytes of files to objects that know their file and line.
#pragma once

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

}  // namespace davit::manifest
