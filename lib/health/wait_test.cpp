#include "health/wait_test.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "health/conditions.hpp"

namespace davit::health {
namespace {

// A shell would have taken them off.
std::string_view unquoted(std::string_view text) {
  const bool is_quoted = text.size() > 1 && text.front() == text.back() && contains("'\"", text.substr(0, 1));
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::vector<WaitTest::Step> steps_of(const std::string& path) {
  static const RE2 every(R"(\.?\[\*\]|\.\*)");
  static const RE2 key(R"(\.((?:[\w/:-]|\\\.)+))");
  static const RE2 quoted_key(R"(\.?\[['"]([^'"]+)['"]\])");
  static const RE2 index(R"(\[(-?\d{1,9})\])");
  static const RE2 filter(R"(\[\?\(\s*@?\.([\w.-]+)\s*([=!])=\s*("[^"]*"|'[^']*'|[\w.-]+)\s*\)\])");
  std::vector<WaitTest::Step> steps;
  for (re2::StringPiece rest(path); !rest.empty();) {
    WaitTest::Step& step = steps.emplace_back();
    std::string text;
    std::string comparison;
    if (RE2::Consume(&rest, key, &text) || RE2::Consume(&rest, quoted_key, &text)) {
      step.key = replace_all(text, "\\.", ".");
    } else if (RE2::Consume(&rest, index, &text)) {
      step.index = parse_integer(text);
    } else if (RE2::Consume(&rest, filter, &step.filter_field, &comparison, &text)) {
      step.filter_value = unquoted(text);
      step.filter_negated = comparison == "!";
    } else if (!RE2::Consume(&rest, every)) {
      throw Error(fmt::format("cannot read the path from \"{}\" on", std::string(rest)),
                  R"(A path is made of .key, ['key'], [0], [*] and [?(@.key=="value")].)");
    }
  }
  return steps;
}

struct Reached {
  const Json* value;
  const Json* parent;
  bool is_stale;  // The nearest observedGeneration around it counts.
};

std::vector<const Json*> children_of(const Json& node, const WaitTest::Step& step, bool any_case) {
  if (step.key) return {&member(node, *step.key)};
  const std::vector<Json>& items = list_at(node, "");
  if (step.index) {
    const auto position = static_cast<std::size_t>(*step.index < 0 ? std::ssize(items) + *step.index : *step.index);
    return position < items.size() ? std::vector{&items[position]} : std::vector<const Json*>();
  }
  std::vector<const Json*> children;
  if (!node.is_structured()) return children;
  for (const Json& child : node) {
    const std::string field = bare_text(at(child, step.filter_field));
    const bool equal = any_case ? lower(field) == lower(step.filter_value) : field == step.filter_value;
    if (step.filter_field.empty() || equal != step.filter_negated) children.push_back(&child);
  }
  return children;
}

}  // namespace

WaitTest::WaitTest(std::string_view text) {
  static const RE2 condition(R"((?i:condition)=([^\s=,]+)(?:=(\w+))?)");
  static const RE2 braced(R"(jsonpath=['"]?\{\s*\$?\.?([^{}]+?)\s*\}['"]?(?:==?(.+))?)");
  static const RE2 bare(R"(jsonpath=\.?([\w.\[\]*-]+)(?:==?(.+))?)");
  const std::string given(unquoted(trim(text)));
  std::string value;
  if (RE2::FullMatch(given, condition, &name_, &value)) {
    is_condition_ = true;
    steps_ = {{"status"}, {"conditions"}, {.filter_field = "type", .filter_value = name_}, {"status"}};
    value_ = value.empty() ? "true" : lower(value);
    const std::string meant = nearest(*value_, {"true", "false", "unknown"});
    if (!meant.empty() && meant != *value_) {
      throw Error(fmt::format("a condition is never {}", value), "It is True, False or Unknown.");
    }
  } else if (RE2::FullMatch(given, braced, &name_, &value) || RE2::FullMatch(given, bare, &name_, &value)) {
    steps_ = steps_of("." + name_);
    if (!value.empty()) value_ = unquoted(trim(value));
  } else if (given != "create") {
    throw Error(fmt::format("cannot read \"{}\"", cut_to(given, 200)),
                "Write it as for kubectl wait --for: condition=Ready, "
                "condition=Degraded=False,\njsonpath={.status.phase}=Running or create.");
  }
}

std::vector<WaitTest::Result> WaitTest::results(const Json& body) const {
  if (steps_.empty()) return {{true}};
  std::vector<Reached> reached{{&body, &body, false}};
  for (const Step& step : steps_) {
    for (const Reached& each : std::exchange(reached, {})) {
      for (const Json* child : children_of(*each.value, step, is_condition_)) {
        if (!child->is_null()) reached.push_back({child, each.value, is_stale(*child, body, each.is_stale)});
      }
    }
  }
  // Some controllers only append.
  if (is_condition_ && reached.size() > 1) reached.erase(reached.begin(), reached.end() - 1);
  std::vector<Result> found;
  for (const auto& [value, parent, stale] : reached) {
    const std::string spelling = is_condition_ ? lower(bare_text(*value)) : bare_text(*value);
    const bool holds = value_ ? spelling == *value_ : !value->empty();
    const bool of_condition = has(*parent, "type") && has(*parent, "status");
    const std::string detail = of_condition ? text_of_condition(*parent, body) : text_of_field(name_, *value, *parent);
    found.push_back(stale ? Result{false, unobserved().detail} : Result{holds, detail});
  }
  return found;
}

WaitTest::Result WaitTest::for_all(const Json& body) const {
  const std::vector<Result> all = results(body);
  if (all.empty())
    return {false, is_condition_ ? fmt::format("no condition {} yet", name_) : fmt::format("no {} yet", name_)};
  const auto failing = std::ranges::find(all, false, &Result::holds);
  return failing == all.end() ? all.front() : *failing;
}

WaitTest::Result WaitTest::for_any(const Json& body) const {
  const std::vector<Result> all = results(body);
  const auto holding = std::ranges::find(all, true, &Result::holds);
  return holding == all.end() ? Result{} : *holding;
}

}  // namespace davit::health
