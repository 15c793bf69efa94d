// What all text output shares: colour, tables and diagnostics. Text from manifests or the cluster is made printable
// here, so that it cannot send control sequences to a terminal.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

#include "base/error.hpp"

namespace davit::render {

enum class Colour : std::uint8_t { none, red, green, yellow, cyan, dim, bold };

struct Style {
  bool colour = false;

  [[nodiscard]] std::string operator()(std::string_view text, Colour wanted = Colour::none) const;
};

// For text that has to stay on one line.
std::string one_line(std::string_view text);

// Lines of at most `width` bytes, broken at spaces where there are any.
std::vector<std::string> broken_to(std::string_view text, std::size_t width);

// `text` with each of `special` as a numeric entity that begins with `opening`.
std::string with_entities(std::string_view text, std::string_view special, std::string_view opening);

// The first row is the header. Columns are separated by at least two spaces, and an empty cell shows as "-".
void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows);

// What to put before each row of a tree, given the rows' depths in the order in which they are printed.
std::vector<std::string> tree_branches(const std::vector<std::size_t>& depths);

void print_error(std::ostream& out, const Diagnostic& diagnostic, Style style);
void print_warning(std::ostream& out, const Diagnostic& diagnostic, Style style);

// "3m10s" for a timestamp that long ago.
std::string age_of(std::string_view timestamp);

}  // namespace davit::render
