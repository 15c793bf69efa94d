// Small operations on strings.
#pragma once

#include <optional>
#include <string>

#include "base/containers.hpp"

namespace davit {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// Leaves the empty parts out.
std::string join_filled(std::vector<std::string> parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
// The words of a list like "Pre-Install, post-install", in lower case.
std::vector<std::string> listed_words(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The whole text as a decimal number.
std::optional<long long> parse_integer(std::string_view text);
// Likewise, with any fraction and exponent.
std::optional<double> parse_number(std::string_view text);

// "1 object", "2 objects".
std::string count_of(std::size_t count, std::string_view noun);

// "a, b, c and 4 more". `unnamed` counts further ones that are not among `names`.
std::string some_of(const std::vector<std::string>& names, std::size_t most = 5, std::size_t unnamed = 0);

// The length of the UTF-8 sequence that opens the text, or 0 if it is not a valid one.
std::size_t utf8_length(std::string_view text);
// The character that opens the text if a terminal would act on it, break the line at it or reorder what follows; else
// 0. It does not look at ASCII.
char32_t unicode_control(std::string_view text);

// Makes text safe for a terminal: control characters other than newline become visible escapes.
std::string printable(std::string_view text);

// The option that `word` is likely a slip for, whatever the case of its letters; empty if none is near.
std::string nearest(std::string_view word, const std::vector<std::string>& options);
// "Did you mean shop?", or `otherwise` if none is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& options,
                         const std::string& otherwise = "");

// At most `width` characters of UTF-8 text; "..." ends it if some had to go.
std::string cut_to(std::string_view text, std::size_t width);

// A * or % at either end of the pattern stands for any text.
bool matches_pattern(std::string_view text, std::string_view pattern);

}  // namespace davit
