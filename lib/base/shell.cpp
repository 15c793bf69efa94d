#include "base/shell.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"
#include "base/text.hpp"

namespace davit {

std::string shell_line(CommandLine command, const CommandLine& more) {
  append(command, more);
  for (std::string& word : command) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char each) {
      return std::isalnum(each) != 0 || contains("-_./:=,@", std::string(1, static_cast<char>(each)));
    });
    if (!is_plain) word = fmt::format("'{}'", replace_all(word, "'", R"('\'')"));
  }
  return join(command, " ");
}

}  // namespace davit
