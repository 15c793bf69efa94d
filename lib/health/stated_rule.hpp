// Readiness rules that are stated as data: by a user, in annotations or in a document, and by davit in
// known_kinds.yaml.
#pragma once

#include "health/readiness.hpp"
#include "health/wait_test.hpp"

namespace davit::health {

constexpr KindName rule_kind{"davit", "ReadinessRule"};

struct StatedRule {
  std::string source;              // As a verdict names it.
  std::string group;               // A * at either end stands for any text.
  std::vector<std::string> kinds;  // Empty for all of the group.

  // The first list that holds decides. One test is enough, except for `ready`, which needs all.
  std::vector<WaitTest> paused;
  std::vector<WaitTest> failed;
  std::vector<WaitTest> waiting;
  std::vector<WaitTest> ready;   // If there are none, the next rule decides.
  bool status_optional = false;  // Some installations of its controller report nothing.
};

using StatedRules = std::vector<std::shared_ptr<const StatedRule>>;

struct BadRule : Error {
  BadRule(std::string at_key, std::string message, std::string hint = {})
      : Error(std::move(message), std::move(hint)), key(std::move(at_key)) {}

  std::string key;  // Of the document, or of the annotation.
};

// Each throws a BadRule. The first gives nothing for an object without such annotations.
StatedRules rule_in_annotations(const Object& object);
std::shared_ptr<const StatedRule> rule_in_document(const Json& document, std::string_view author);

const StatedRules& known_kind_rules();

// The rules for the object's kind, in their order.
StatedRules rules_for(const ObjectId& id, const StatedRules& rules);

// Nothing if none of them decides.
std::optional<Readiness> by_stated_rules(const StatedRules& rules, const Object& live);

}  // namespace davit::health
