#include "manifest/scalars.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.hpp"

namespace davit::manifest {
namespace {

Json from_double(double value) {
  if (value == std::trunc(value) && std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  return value;
}

std::optional<Json> integer(std::string_view digits, bool negative) {
  int base = digits.size() > 1 && digits[0] == '0' ? 8 : 10;
  if (const std::string prefix = lower(digits.substr(0, 2)); is_among(prefix, {"0x", "0o", "0b"})) {
    if (prefix != "0o") base = prefix == "0x" ? 16 : 2;
    digits.remove_prefix(2);
  }
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  if (magnitude > std::numeric_limits<std::int64_t>::max() + std::uint64_t{negative ? 1U : 0U}) {
    return Json(static_cast<double>(magnitude) * (negative ? -1 : 1));
  }
  return Json(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
}

std::optional<Json> number(std::string_view text) {
  std::string digits(text);
  if (digits[0] != '.') std::erase(digits, '_');
  const bool negative = digits[0] == '-';
  if (negative || digits[0] == '+') digits.erase(0, 1);
  if (digits.empty() || digits[0] == '-') return std::nullopt;
  if (auto value = integer(digits, negative)) return value;
  const std::optional<double> value = parse_number(digits);
  if (!value) return std::nullopt;
  return from_double(negative ? -*value : *value);
}

}  // namespace

Json plain_scalar(std::string_view text) {
  if (is_among(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (text.size() <= 5) {
    if (is_among(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) return true;
    if (is_among(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) return false;
    const bool has_sign = text[0] == '+' || text[0] == '-';
    if (is_among(text.substr(has_sign ? 1 : 0), {".inf", ".Inf", ".INF"}) || is_among(text, {".nan", ".NaN", ".NAN"})) {
      return Json::value_t::discarded;
    }
  }
  if (contains("0123456789+-.", text.substr(0, 1)))
    if (auto value = number(text)) return *value;
  return std::string(text);
}

}  // namespace davit::manifest
