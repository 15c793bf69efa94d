#include "object/selector.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace davit {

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

}  // namespace davit
