#include <doctest/doctest.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace davit {
namespace {

using namespace std::chrono_literals;

TEST_CASE("durations are read as Go reads them") {
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration("0") == 0s);
  for (const char* bad : {"", "5", "5 m", "m", "1d", "-1s", "1..2s", "999999999h"}) CHECK_FALSE(parse_duration(bad));
  CHECK(format_duration(190s) == "3m10s");
  CHECK(format_duration(1250ms) == "1.2s");
  CHECK(format_duration(49h) == "2d1h");
}

TEST_CASE("timestamps may have fractions and offsets") {
  CHECK(parse_timestamp("2024-03-01T12:00:00.123456+02:00") == parse_timestamp("2024-03-01T10:00:00Z"));
  CHECK(format_timestamp(parse_timestamp("2024-02-29T23:30:00-01:00").value_or(Timestamp{})) == "2024-03-01T00:30:00Z");
  CHECK_FALSE(parse_timestamp("2024-03-01"));
}

TEST_CASE("control characters and broken UTF-8 are made visible") {
  CHECK(printable("a\x1b[2J\r\t\u009b\xff é\n") == "a\\x1b[2J\\x0d\\t\\u009b\\xff é\n");
}

TEST_CASE("encodings give known values and refuse damage") {
  CHECK(sha256_hex("abc").starts_with("ba7816bf8f01cfea"));
  CHECK(base64_encode("hi") == "aGk=");
  CHECK(base64_decode("aG\nk") == "hi");
  CHECK(base64_decode("-_8=") == "\xfb\xff");
  for (const char* bad : {"a", "a=bc", "not base64!"}) CHECK_FALSE(base64_decode(bad));
  CHECK(percent_encode("a b/c?") == "a%20b%2Fc%3F");

  const std::string packed = gzip(std::string(200'000, 'x'));
  CHECK(gunzip(packed, 200'000) == std::string(200'000, 'x'));
  CHECK_FALSE(gunzip(packed, 199'999));
  CHECK_FALSE(gunzip(packed.substr(0, packed.size() - 1), 200'000));
}

}  // namespace
}  // namespace davit
