// Durations and timestamps, spelled as Go and Kubernetes spell them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace davit {

using Duration = std::chrono::nanoseconds;
using Timestamp = std::chrono::sys_seconds;

// "300ms", "1.5h", "2h45m", "0".
std::optional<Duration> parse_duration(std::string_view text);

// For people, to two units: "250ms", "1.2s", "3m10s", "5d2h".
std::string format_duration(Duration duration);

// RFC 3339. Fractions of a second are dropped.
std::optional<Timestamp> parse_timestamp(std::string_view text);
std::string format_timestamp(Timestamp time);

inline Timestamp time_now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

}  // namespace davit
