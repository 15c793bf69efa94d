#include <random>

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "diff/fields.hpp"
#include "diff/lines.hpp"
#include "support/manifests.hpp"

namespace davit::test {
namespace {

std::string changes(const std::string& before, const std::string& after) {
  const Object next = objects(custom("Widget", "x", after)).front();
  std::vector<std::string> lines;
  for (const diff::Change& change : diff::changes(objects(custom("Widget", "x", before)).front(), next, next)) {
    lines.push_back(change.path + " " + (change.before ? to_json(*change.before) : "-") + " " +
                    (change.after ? to_json(*change.after) : "-"));
  }
  return join(lines, "; ");
}

TEST_CASE("list items are matched by key where they have one, and otherwise by position") {
  CHECK(changes("env: [{name: a, v: 1}, {name: b, v: 2}]", "env: [{name: c}, {name: a, v: 1}, {name: b, v: 3}]") ==
        R"(spec.env[name=c] - {"name":"c"}; spec.env[name=b].v 2 3)");
  CHECK(changes("env: [{name: a}, {name: b}]", "env: [{name: b}, {name: a}]") ==
        R"(spec.env[*].name ["a","b"] ["b","a"])");
  CHECK(changes("rules: [{a: 1}, {a: 2}]", "rules: [{a: 0}, {a: 1}, {a: 2}]") == R"(spec.rules[0] - {"a":0})");
  CHECK(changes("args: [a]", "args: [a, b]") == R"(spec.args ["a"] ["a","b"])");
}

TEST_CASE("a change of type, an empty map and a key with dots all show") {
  CHECK(changes("a: 1", "a: '1'") == R"(spec.a 1 "1")");
  CHECK(changes("a: 1", "a: 1, b: {}") == "spec.b - {}");
  CHECK(changes("a: 1, b: {c: {}}", "a: 1") == R"(spec.b {"c":{}} -)");
  CHECK(changes("a.b: 1", "a.b: 2") == R"(spec["a.b"] 1 2)");
}

TEST_CASE("a line diff shows hunks with context, and is shortest") {
  CHECK(diff::line_diff("a\nb\nc\nd\ne\n", "a\nb\nc\nD\ne\n", 1) ==
        std::vector<diff::Line>{{'@', "line 3"}, {' ', "c"}, {'-', "d"}, {'+', "D"}, {' ', "e"}});
  CHECK(diff::line_diff("a\nb\nc\na\nb\nb\na", "c\nb\na\nb\na\nc", 0).size() <= 5 + 3);
}

TEST_CASE("property: a line diff leads from one text to the other") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto text = [&] {
      std::vector<std::string> lines(seed == 0 ? 3000 : 1 + (random() % 12));
      for (std::string& line : lines) line = std::to_string(seed == 0 ? random() : random() % 4);
      return lines;
    };
    const auto before = text();
    const auto after = text();
    if (before == after) continue;
    std::vector<std::string> old_side;
    std::vector<std::string> new_side;
    for (const diff::Line& line : diff::line_diff(join(before, "\n"), join(after, "\n"), 20)) {
      if (line.mark != '+') old_side.push_back(line.text);
      if (line.mark != '-') new_side.push_back(line.text);
    }
    CHECK(old_side == before);
    CHECK(new_side == after);
  }
}

}  // namespace
}  // namespace davit::test
