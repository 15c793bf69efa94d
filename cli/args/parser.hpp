// Reads the command line against the table of commands. The only user of CLI11.
#pragma once

#include <set>

#include "args/command.hpp"
#include "base/error.hpp"

namespace davit::cli {

// Sets the flags' targets and returns the chosen command; null if it printed help instead. Throws on a usage error.
// `given` gets the flags' long names, and `remarks` a warning for each one that has no effect.
const Command* parse(const Command& root, std::vector<std::string> words, std::set<std::string>& given,
                     Diagnostics& remarks);

}  // namespace davit::cli
