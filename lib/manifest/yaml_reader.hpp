// Reads one YAML document into JSON. Aliases, merge keys and tags mean what they do to kubectl.
#pragma once

#include "manifest/document.hpp"

namespace davit::manifest {

// The section is valid UTF-8 and ends with a newline. Adds at most one document or one problem.
void read_yaml(const Section& section, Reading& reading);

}  // namespace davit::manifest
