// The fixture of tests with a stack file. The stack is called "platform", and is in the scenario's namespace.
#pragma once

#include "support/scenario.hpp"

namespace davit::test {

struct StackScenario : Scenario {
  // Writes the manifests, and returns an entry for them. `more` holds further keys, each after a comma.
  [[nodiscard]] std::string app(const std::string& name, const std::string& manifests,
                                const std::string& more = "") const;
  // `targets` is a list in flow style.
  void write_stack(const std::string& apps, const std::string& targets = "") const;
  // Such as "deploy -y".
  [[nodiscard]] Ran stack(const std::string& command) const;
  [[nodiscard]] std::string stack_flag() const { return " -s " + folder.path("stack.yaml"); }
};

}  // namespace davit::test
