// Help and usage errors, from the table of commands.
#pragma once

#include "args/command.hpp"
#include "base/error.hpp"

namespace davit::cli {

// "--app" for "-a,--app".

// "-a, --app NAME".
std::string spelling_of(const Flag& flag);
// Its help, with its default and other names.
std::string meaning_of(const Flag& flag);
std::string usage_of(const Command& command, const std::string& path);

// `path` is how the command is called, such as "davit deploy". With `all`, what is rarely needed is listed too.
std::string help_for(const Command& command, const Command& root, const std::string& path, bool all);

// For a word that is neither a flag nor a subcommand of `command`. It suggests one that is near.
Error unexpected(const std::string& word, const Command& command, const Command& root, const std::string& see_help);

}  // namespace davit::cli
