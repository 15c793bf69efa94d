// The reference of commands, from their table: as docs/commands.md, and as a man page.
#pragma once

#include "args/command.hpp"

namespace davit::cli {

std::string markdown_manual(const Command& root);
std::string man_page(const Command& root);

}  // namespace davit::cli
