// kapp's Config documents, read into rules.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compat/kapp/matchers.hpp"
#include "object/field_rules.hpp"

namespace davit::compat {

template <class Rule>
struct Matched {
  Matcher matches;
  Rule rule;
};

template <class Rule>
using RuleList = std::vector<Matched<Rule>>;

struct ConditionMatch {
  enum class Means : std::uint8_t { failure, success, unblocked };
  std::string type;
  std::string status;
  Means means = Means::success;
  bool must_be_current = false;
};

struct WaitRule {
  bool must_be_observed = false;
  std::vector<ConditionMatch> conditions;
};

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
  RuleList<WaitRule> waits;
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

bool is_config(const Object& document);

// What is wrong with the document goes to `problems`.
void add_config(Config& config, const Json& document, const Location& where, Diagnostics& problems);

// Throws unless davit has a check of this name. It always runs both.
void require_known_preflight(const std::string& name);

}  // namespace davit::compat
