// Reads the bytes of a file as kubectl does: YAML documents, or one JSON object after another.
#pragma once

#include "manifest/document.hpp"

namespace davit::manifest {

// One reading for each file. The documents of all are parsed on every core. A broken one is reported, and those after
// it are still read. Throws if a limit is passed.
std::vector<Reading> read_documents(std::vector<File> files);

Reading read_documents(std::string bytes, const std::string& file);

// The one document of the text; null if it is not that.
Json read_value(const std::string& text);

}  // namespace davit::manifest
