// Reads JSON objects that follow one another, keeping their line numbers.
#pragma once

#include "manifest/document.hpp"

namespace davit::manifest {

// Adds all the objects of the section, or none and returns why.
std::optional<Diagnostic> read_json(const Section& section, Reading& reading);

}  // namespace davit::manifest
