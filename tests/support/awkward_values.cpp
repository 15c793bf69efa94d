#include "support/awkward_values.hpp"

#include <array>

namespace davit::test {

Json awkward_value(std::mt19937& random, int depth) {
  static const std::vector<std::string> pieces = {
      "",   "",  " ",  "\n", "\n", "a",   "yes",    "1",      "0x1F",   "~",          ":",          "#",
      "- ", "'", "\"", "{",  ",",  "\t",  "\u0085", "\u2028", "é",      "\U0001F600", "<<",         "---",
      "\\", "|", "?",  "-",  "=",  "...", "N",      "e3",     "_",      ".",          "2001-01-01", "null",
      "&",  "*", "!",  "%",  "]",  "\r",  "\x1B",   "\x7F",   "\u00A0", "\uFEFF",     "\uFDD0",     "\U0001FFFF"};
  const auto text = [&] {
    std::string joined;
    for (unsigned i = 1 + (random() % 3); i > 0; --i) joined += pieces[random() % pieces.size()];
    return joined;
  };
  const unsigned type = random() % (depth == 0 ? 4 : 6);
  if (type == 0) return std::array<Json, 4>{nullptr, true, -7, 1.5}.at(random() % 4);
  if (type < 4) return text();
  Json value = type == 4 ? Json::array() : Json::object();
  for (unsigned i = random() % 4; i > 0; --i) {
    (type == 4 ? value.emplace_back() : value[text()]) = awkward_value(random, depth - 1);
  }
  return value;
}

}  // namespace davit::test
