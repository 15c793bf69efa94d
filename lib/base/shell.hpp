// Commands that a hint gives the user to paste.
#pragma once

#include <string>
#include <vector>

namespace davit {

using CommandLine = std::vector<std::string>;

// Quoted for a shell, with `more` arguments at its end.
std::string shell_line(CommandLine command, const CommandLine& more = {});

}  // namespace davit
