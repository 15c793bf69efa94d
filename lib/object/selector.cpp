#include "object/selector.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {
namespace {

// Null if the term is malformed.
Json expression_of(std::string_view term) {
  const bool negated = term.starts_with('!');
  if (negated) term.remove_prefix(1);
  const std::string_view key = term.substr(0, term.find_first_of(" =!(<>"));
  std::string_view rest = trim(term.substr(key.size()));
  if (key.empty() || (negated && !rest.empty())) return nullptr;
  if (rest.empty()) return {{"key", key}, {"operator", negated ? "DoesNotExist" : "Exists"}};
  for (const std::string_view test : {"==", "=", "!=", "in", "notin"}) {
    if (!rest.starts_with(test)) continue;
    rest = trim(rest.substr(test.size()));
    const bool is_set = rest.starts_with('(') && rest.ends_with(')');
    if (is_set != test.ends_with("in")) return nullptr;
    std::vector<std::string> values = split(is_set ? rest.substr(1, rest.size() - 2) : rest, ',');
    for (std::string& value : values) value = std::string(trim(value));
    return {{"key", key}, {"operator", is_among(test, {"!=", "notin"}) ? "NotIn" : "In"}, {"values", values}};
  }
  return nullptr;
}

}  // namespace

bool has_labels(const Json& labels, const Json& wanted) {
  bool all = true;
  for_each_member(wanted, "",
                  [&](const std::string& key, const Json& value) { all = all && member(labels, key) == value; });
  return all;
}

bool selects(const Json& selector, const Json& labels) {
  return has_labels(labels, at(selector, "matchLabels")) &&
         std::ranges::all_of(list_at(selector, "matchExpressions"), [&](const Json& expression) {
           const Json& value = member(labels, text_at(expression, "key"));
           const std::string& test = text_at(expression, "operator");
           if (test == "Exists") return !value.is_null();
           if (test == "DoesNotExist") return value.is_null();
           return is_among(value, list_at(expression, "values")) == (test == "In");
         });
}

Json parse_selector(std::string_view text) {
  Json selector;
  bool in_set = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) in_set = text[at] == '(' || (in_set && text[at] != ')');
    if (at < text.size() && (in_set || text[at] != ',')) continue;
    Json expression = expression_of(trim(text.substr(start, at - start)));
    if (expression.is_null()) {
      throw Error(join({"", std::string(text), " is not a label selector"}, "\""), "Write it like tier=web,env!=test.");
    }
    selector["matchExpressions"].push_back(std::move(expression));
    start = at + 1;
  }
  return selector;
}

}  // namespace davit
