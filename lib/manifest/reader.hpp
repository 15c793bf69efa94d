// Reads the bytes of a file as kubectl does: YAML documents, or one JSON object after another.
#pragma once

#include <string>

#include "manifest/document.hpp"

namespace davit::manifest {

// A broken document is reported, and those after it are still read. Throws if a limit is passed, counting the
// `values` of earlier files.
Reading read_documents(std::string bytes, const std::string& file, std::size_t values = 0);

}  // namespace davit::manifest
