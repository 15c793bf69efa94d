#include "health/stated_rule.hpp"

#include <known_kinds_yaml.hpp>

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "manifest/reader.hpp"

namespace davit::health {
namespace {

// A list of texts, or one text with an item on each line.
std::vector<std::string> items_of(const std::string& key, const Json& value) {
  std::vector<std::string> items = value.is_string() ? split(text_of(value), '\n') : texts_at(value, "");
  std::erase_if(items, [](const std::string& item) { return trim(item).empty(); });
  if (!(value.is_string() || value.is_array() || value.is_null()) ||
      !std::ranges::all_of(list_at(value, ""), &Json::is_string)) {
    throw BadRule(key, key + " must be a text, or a list of texts", "Inside [ ], a text with braces needs quotes.");
  }
  if (items.empty()) throw BadRule(key, key + " is empty");
  return items;
}

std::vector<WaitTest> tests_in(const Json& map, const std::string& key) {
  if (!map.contains(key)) return {};
  std::vector<WaitTest> tests;
  for (const std::string& text : items_of(key, member(map, key))) {
    try {
      tests.emplace_back(text);
    } catch (const Error& error) {
      throw BadRule(fmt::format("{}[{}]", key, tests.size()), key + ": " + error.what(), error.problems().front().hint);
    }
  }
  return tests;
}

std::optional<std::string> first_that_holds(const std::vector<WaitTest>& tests, const Json& body) {
  for (const WaitTest& test : tests) {
    if (WaitTest::Result result = test.for_any(body); result.holds) return std::move(result.detail);
  }
  return std::nullopt;
}

std::optional<Readiness> by_stated_rule(const StatedRule& rule, const Object& live) {
  const Json& body = live.body();
  if (first_that_holds(rule.paused, body)) return ready("paused");
  if (auto detail = first_that_holds(rule.failed, body)) return failed(std::move(*detail));
  if (auto detail = first_that_holds(rule.waiting, body)) return pending(std::move(*detail));
  for (const WaitTest& test : rule.ready) {
    WaitTest::Result result = test.for_all(body);
    if (result.holds) continue;
    Readiness verdict = pending(lacks_status(live) ? "no status from its controller yet" : std::move(result.detail));
    verdict.is_guess = rule.status_optional && lacks_status(live);
    return verdict;
  }
  return rule.ready.empty() ? std::nullopt : std::optional(ready());
}

}  // namespace

StatedRules rule_in_annotations(const Object& object) {
  const std::vector<std::string> keys{"davit/ready-when", "davit/failed-when"};
  const Json& annotations = object.annotations();
  std::vector<std::string> given;
  for_each_member(annotations, "", [&](const std::string& key, const Json&) {
    if (!key.starts_with("davit/") || !lower(key).ends_with("when")) return;
    if (!is_among(key, keys))
      throw BadRule(key, "there is no annotation " + key, "There are " + join(keys, " and ") + ".");
    given.push_back(key);
  });
  if (given.empty()) return {};
  return {std::make_shared<StatedRule>(StatedRule{.source = join(given, " and "),
                                                  .failed = tests_in(annotations, keys[1]),
                                                  .ready = tests_in(annotations, keys[0])})};
}

std::shared_ptr<const StatedRule> rule_in_document(const Json& document, std::string_view author) {
  const std::vector<std::string> keys{"apiVersion", "kind",       "metadata",    "group",     "kinds",
                                      "pausedWhen", "failedWhen", "waitingWhen", "readyWhen", "statusOptional"};
  if (text_at(document, "apiVersion") != "davit/v1" || text_at(document, "kind") != rule_kind.kind) {
    throw BadRule("kind", "davit has no such document", "A rule has apiVersion: davit/v1 and kind: ReadinessRule.");
  }
  for_each_member(document, "", [&](const std::string& key, const Json&) {
    if (is_among(key, keys)) return;
    throw BadRule(key, "it has no key " + key,
                  did_you_mean(key, keys, "It has: " + join({keys.begin() + 3, keys.end()}, ", ") + "."));
  });
  StatedRule rule{.group = text_at(document, "group"),
                  .paused = tests_in(document, "pausedWhen"),
                  .failed = tests_in(document, "failedWhen"),
                  .waiting = tests_in(document, "waitingWhen"),
                  .ready = tests_in(document, "readyWhen"),
                  .status_optional = true_at(document, "statusOptional")};
  if (document.contains("kinds")) rule.kinds = items_of("kinds", at(document, "kinds"));
  if (!at(document, "group").is_string() || contains(rule.group, "/")) {
    throw BadRule("group", "it needs a group, without a version",
                  "Write it like example.com; that of Pods and Services is \"\".");
  }
  if (document.contains("statusOptional") && !at(document, "statusOptional").is_boolean())
    throw BadRule("statusOptional", "statusOptional must be true or false");
  if (rule.paused.empty() && rule.failed.empty() && rule.waiting.empty() && rule.ready.empty()) {
    throw BadRule("", "it needs readyWhen, failedWhen, waitingWhen or pausedWhen");
  }
  rule.source = fmt::format("{} rule for {}", author, rule.group.empty() ? "the core group" : rule.group);
  return std::make_shared<StatedRule>(std::move(rule));
}

const StatedRules& known_kind_rules() {
  static const StatedRules rules = [] {
    const manifest::Reading reading = manifest::read_documents(std::string(known_kinds_yaml), "known_kinds.yaml");
    throw_if_any(reading.problems);
    return mapped(reading.documents, [](const auto& each) { return rule_in_document(each.value, "davit's"); });
  }();
  return rules;
}

StatedRules rules_for(const ObjectId& id, const StatedRules& rules) {
  return filtered(rules, [&](const auto& rule) {
    const bool of_group = rule->group.empty() ? id.group.empty() : matches_pattern(id.group, rule->group);
    return of_group && (rule->kinds.empty() || is_among(id.kind, rule->kinds));
  });
}

std::optional<Readiness> by_stated_rules(const StatedRules& rules, const Object& live) {
  for (const auto& rule : rules) {
    if (auto verdict = by_stated_rule(*rule, live)) return decided_by(rule->source, std::move(*verdict));
  }
  return std::nullopt;
}

}  // namespace davit::health
