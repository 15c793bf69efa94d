#include "base/time.hpp"

#include <cmath>
#include <ctime>

#include <fmt/chrono.h>

#include "base/text.hpp"

namespace davit {

std::optional<Duration> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},  {"ms", 1e6},
                                                           {"s", 1e9}, {"m", 6e10}, {"h", 3.6e12}};
  constexpr std::string_view digits = "0123456789.";
  constexpr double longest = 4e18;  // Leaves room to add a duration to a clock's reading.
  if (text == "0") return Duration::zero();
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of(digits));
    text.remove_prefix(number.size());
    const auto unit = units.find(text.substr(0, text.find_first_of(digits)));
    const std::optional<double> value = parse_number(number);
    if (unit == units.end() || !value) return std::nullopt;
    text.remove_prefix(unit->first.size());
    total += *value * unit->second;
  }
  if (total > longest) return std::nullopt;
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  const auto millis = std::max<long long>(0, std::chrono::duration_cast<std::chrono::milliseconds>(duration).count());
  const long long seconds = millis / 1000;
  const auto two = [](long long big, const char* big_unit, long long small, const char* small_unit) {
    return small == 0 ? fmt::format("{}{}", big, big_unit) : fmt::format("{}{}{}{}", big, big_unit, small, small_unit);
  };
  if (millis > 0 && seconds == 0) return fmt::format("{}ms", millis);
  if (seconds < 10 && millis % 1000 >= 100) return fmt::format("{}.{}s", seconds, millis % 1000 / 100);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return two(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86400) return two(seconds / 3600, "h", seconds % 3600 / 60, "m");
  return two(seconds / 86400, "d", seconds % 86400 / 3600, "h");
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::string copy(text);
  std::tm parts{};
  const char* end = strptime(copy.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (end == nullptr) return std::nullopt;
  std::string_view zone = end;
  zone.remove_prefix(std::min(zone.size(), zone.find_first_not_of(".0123456789")));
  const Timestamp local{std::chrono::seconds(timegm(&parts))};
  if (zone == "Z") return local;
  if (zone.size() != 6 || (zone[0] != '+' && zone[0] != '-')) return std::nullopt;
  const auto hours = parse_integer(zone.substr(1, 2));
  const auto minutes = parse_integer(zone.substr(4, 2));
  if (!hours || !minutes) return std::nullopt;
  const std::chrono::minutes offset((*hours * 60) + *minutes);
  return zone[0] == '+' ? local - offset : local + offset;
}

std::string format_timestamp(Timestamp time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(static_cast<std::time_t>(time.time_since_epoch().count())));
}

}  // namespace davit
