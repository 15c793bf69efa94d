#include "base/text.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>

#include <fmt/format.h>

namespace davit {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c == b[j] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string join_filled(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string> listed_words(std::string_view text) {
  if (text.empty()) return {};
  std::vector<std::string> words = split(lower(text), ',');
  for (std::string& word : words) word = std::string(trim(word));
  std::erase(words, "");
  return words;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::size_t next = from.empty() ? std::string::npos : text.find(from);
  if (next == std::string::npos) return text;
  std::string result;
  std::size_t done = 0;
  for (; next != std::string::npos; next = text.find(from, done)) {
    result.append(text, done, next - done).append(to);
    done = next + from.size();
  }
  return result.append(text, done);
}

// libc++ has no from_chars for these. The locale is never set, so strtod reads a dot.
std::optional<double> parse_number(std::string_view text) {
  if (text.empty() || text.front() == '+' || text.find_first_not_of("0123456789.eE+-") != std::string_view::npos)
    return std::nullopt;
  const std::string whole(text);
  char* end = nullptr;
  const double value = std::strtod(whole.c_str(), &end);
  return *end == '\0' && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<long long> parse_integer(std::string_view text) {
  long long value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string some_of(const std::vector<std::string>& names, std::size_t most, std::size_t unnamed) {
  const std::size_t shown = std::min(names.size(), most);
  const std::size_t more = names.size() - shown + unnamed;
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned first = byte(0);
  if (first < 0x80) return text.empty() ? 0 : 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  const bool overlong = (first == 0xE0 && byte(1) < 0xA0) || (first == 0xF0 && byte(1) < 0x90);
  const bool no_character = (first == 0xED && byte(1) > 0x9F) || (first == 0xF4 && byte(1) > 0x8F);
  if (overlong || no_character) return 0;
  const std::size_t length = 2U + (first >= 0xE0 ? 1U : 0U) + (first >= 0xF0 ? 1U : 0U);
  for (std::size_t i = 1; i < length; ++i)
    if ((byte(i) & 0xC0U) != 0x80) return 0;
  return length;
}

char32_t unicode_control(std::string_view text) {
  const std::size_t length = utf8_length(text);
  if (length < 2) return 0;
  char32_t c = static_cast<unsigned char>(text[0]) & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) c = (c << 6U) | (static_cast<unsigned char>(next) & 0x3FU);
  const bool reorders =
      c == 0x061C || c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < 0xA0 || c == 0x2028 || c == 0x2029 || reorders ? c : 0;
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0 || (first < 0x20 && first != '\n') || first == 0x7F) {
      result += first == '\t' ? "\\t" : fmt::format("\\x{:02x}", first);
    } else if (const unsigned control = unicode_control(text); control != 0) {
      result += fmt::format("\\u{:04x}", control);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string nearest(std::string_view word, const std::vector<std::string>& options) {
  std::size_t best = std::min<std::size_t>(2, (word.size() + 2) / 3) + 1;
  std::string found;
  for (const std::string& option : options) {
    const std::size_t distance = edit_distance(lower(word), lower(option));
    if (distance >= std::min(best, word.size())) continue;
    best = distance;
    found = option;
  }
  return found;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& options, const std::string& otherwise) {
  const std::string meant = nearest(word, options);
  return meant.empty() ? otherwise : "Did you mean " + meant + "?";
}

std::string cut_to(std::string_view text, std::size_t width) {
  const std::string_view dots = std::string_view("...").substr(0, width);
  std::size_t kept = 0;
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += std::max<std::size_t>(1, utf8_length(text.substr(at)))) {
    if (count + dots.size() == width) kept = at;
    if (++count > width) return std::string(text.substr(0, kept)).append(dots);
  }
  return std::string(text);
}

bool matches_pattern(std::string_view text, std::string_view pattern) {
  const bool open_start = pattern.starts_with('*') || pattern.starts_with('%');
  if (open_start) pattern.remove_prefix(1);
  const bool open_end = pattern.ends_with('*') || pattern.ends_with('%');
  if (open_end) pattern.remove_suffix(1);
  if (open_start) return open_end ? contains(text, pattern) : text.ends_with(pattern);
  return open_end ? text.starts_with(pattern) : text == pattern;
}

}  // namespace davit
