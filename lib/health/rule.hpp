// A readiness rule that an object's author chose in place of that of its kind.
#pragma once

#include <variant>

#include "health/stated_rule.hpp"

namespace davit::health {

struct ByKind {};

struct ConditionMatch {
  enum class Means : std::uint8_t { failure, success, unblocked };

  std::string type;
  std::string status;
  Means means = Means::success;
  bool must_be_current = false;
};

struct ByConditions {
  bool must_be_observed = false;
  std::vector<ConditionMatch> conditions;
};

// A Deployment is ready once this many of its new pods are available.
struct MinimumReplicas {
  long long amount = 0;
  bool percent = false;
};

// A Pod or Job is ready only once it has run to its end.
struct Completion {};

struct Rule {
  StatedRules stated;  // The object's own, then those of the input for its kind.
  std::variant<ByKind, ByConditions, MinimumReplicas, Completion> otherwise;
};

inline bool is_by_kind(const Rule& rule) {
  return rule.stated.empty() && std::holds_alternative<ByKind>(rule.otherwise);
}

Readiness readiness_by(const Rule& rule, const Object& live);

}  // namespace davit::health
