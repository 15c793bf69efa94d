// Reads one YAML document into JSON. The only user of yaml-cpp, with a guard for each place where it is too lenient.
#pragma once

#include "manifest/document.hpp"

namespace davit::manifest {

// The section is valid UTF-8 and ends with a newline. Adds at most one document or one problem.
void read_yaml(const Section& section, Reading& reading);

}  // namespace davit::manifest
