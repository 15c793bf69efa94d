// Reads the command line against the table of commands. The only user of CLI11.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace davit::cli {

// Sets the flags' targets and returns the chosen command; null if it printed help instead. Throws on a usage error.
const Command* parse(const Command& root, std::vector<std::string> words);

}  // namespace davit::cli
