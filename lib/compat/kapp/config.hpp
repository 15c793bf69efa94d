// kapp's Config documents, read into rules.
#pragma once

#include "compat/kapp/matchers.hpp"
#include "plan/desired_state.hpp"

namespace davit::compat {

template <class Rule>
struct Matched {
  Matcher matches;
  Rule rule;
};

template <class Rule>
using RuleList = std::vector<Matched<Rule>>;

template <class Rule>
std::vector<Rule> matching(const RuleList<Rule>& rules, const Object& object) {
  std::vector<Rule> found;
  for (const auto& [matches, rule] : rules)
    if (matches(object)) found.push_back(rule);
  return found;
}

// The map at `path` names a versioned object under `name_key`.
struct NameReference {
  FieldPath path;
  std::string name_key = "name";
};

struct BoundRule {
  std::string text;
  bool optional = false;
};

struct Config {
  RuleList<Rebase> rebases;
  RuleList<health::ByConditions> waits;
  Json wait_source;               // `waits`, as they were written.
  health::StatedRules readiness;  // From davit's own documents.
  RuleList<FieldPath> ownership;
  RuleList<FieldPath> scoping;
  RuleList<FieldPath> default_scoping;
  std::map<std::string, std::string> labels;
  RuleList<RuleList<NameReference>> templates;  // By the versioned object, then by the one that names it.
  RuleList<FieldPath> masks;
  RuleList<FieldPath> ignored;
  RuleList<FieldPath> ignored_drift;
  RuleList<std::string> groups;
  RuleList<BoundRule> order;
  std::string order_source;  // `groups` and `order` as a document that add_config can read again; empty if none.
};

// Takes every Config out of the documents. What is wrong with one goes to the findings, and its order to the settings.
Config extract_config(Objects& documents, plan::DesiredState& want);

// Throws unless davit has a check of this name. It always runs both.
void require_known_preflight(const std::string& name);

}  // namespace davit::compat
