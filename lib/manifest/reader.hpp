// Reads the bytes of a file as kubectl does: YAML documents, or one JSON object after another.
#pragma once

#include <string>

#include "manifest/document.hpp"

namespace davit::manifest {

// A broken document is reported, and those after it are still read.
Reading read_documents(std::string bytes, const std::string& file);

}  // namespace davit::manifest
