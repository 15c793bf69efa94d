// One test of an object, spelt as for kubectl wait --for: condition=Ready, jsonpath={.status.phase}=Running or create.
#pragma once

#include "base/json.hpp"

namespace davit::health {

class WaitTest {
 public:
  // Throws if the text is none.
  explicit WaitTest(std::string_view text);

  struct Result {
    bool holds = false;
    std::string detail;  // What the object says there.
  };

  // A path may lead to several values, and it must lead to one. A value of an earlier generation never matches.
  [[nodiscard]] Result for_all(const Json& body) const;
  [[nodiscard]] Result for_any(const Json& body) const;

  // One step of the path. With no key, index or filter, it stands for every item or member.
  struct Step {
    std::optional<std::string> key;
    std::optional<long long> index;
    std::string filter_field;  // [?(@.FIELD=="VALUE")]
    std::string filter_value;
    bool filter_negated = false;
  };

 private:
  [[nodiscard]] std::vector<Result> results(const Json& body) const;

  std::string name_;  // Of the field or condition.
  std::vector<Step> steps_;
  std::optional<std::string> value_;  // None if any will do.
  bool is_condition_ = false;
};

}  // namespace davit::health
