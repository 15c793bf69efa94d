#include "object/quantity.hpp"

#include <cmath>

#include "base/text.hpp"
#include "base/time.hpp"

namespace davit {

std::optional<double> quantity_of(const Json& value) {
  static const std::map<std::string_view, double> suffixes = {
      {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},    {"", 1},       {"k", 1e3},     {"M", 1e6},
      {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
      {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}};
  if (value.is_number()) return value.get<double>();
  const std::string_view text = text_of(value);
  const std::size_t length = text.find_last_of("0123456789.") + 1;
  const std::optional<double> number = parse_number(text.substr(0, length));
  const auto suffix = suffixes.find(text.substr(length));
  if (!number || suffix == suffixes.end()) return std::nullopt;
  return *number * suffix->second;
}

bool is_less(const Json& a, const Json& b) {
  const auto x = quantity_of(a);
  const auto y = quantity_of(b);
  return x && y && *x < *y;
}

bool same_amount(const Json& a, const Json& b) {
  const auto duration = parse_duration(text_of(a));
  if (duration && duration == parse_duration(text_of(b))) return true;
  const auto x = quantity_of(a);
  const auto y = quantity_of(b);
  return x && y && std::abs(*x - *y) <= std::abs(*x) * 1e-15;
}

}  // namespace davit
