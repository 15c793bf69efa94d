// What a shell may complete a word to. The scripts in completions/ only ask for this.
#pragma once

#include "args/command.hpp"

namespace davit::cli {

// `words` follow the program's name, and the last is the one to complete. The one candidate ":files" leaves it to the
// shell.
std::vector<std::string> candidates_for(const Command& root, std::vector<std::string> words);

}  // namespace davit::cli
