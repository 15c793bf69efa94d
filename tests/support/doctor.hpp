// The fixture of tests that stage trouble for the doctor, and follow its advice.
#pragma once

#include "support/scenario.hpp"

namespace davit::test {

struct DoctorScenario : Scenario {
  // Of the kind Bundle, which is served from here on.
  [[nodiscard]] std::string bundle(const std::string& more = "") const;
  // Deletes `what`, and then the Bundle, which hangs.
  void strand(const std::string& what) const;
  // Deletes the Namespace, and returns once only what finalizers hold is left in it.
  void strand_namespace() const;

  // Waits until `davit doctor` with these arguments has a finding with that code, and returns it.
  [[nodiscard]] Json finding(const std::string& code, const std::string& arguments = "") const;
  // Runs the commands of one piece of advice in a shell, as they are printed. davit is told not to ask.
  [[nodiscard]] Ran follow(const Json& advice, const std::string& key = "commands") const;
  [[nodiscard]] bool goes(const std::string& what) const {
    return eventually([&] { return !exists(what); });
  }
  // Follows the first advice, sees `what` go, takes back what was for a while, and expects a silent doctor.
  void cure(const Json& found, const std::string& what) const;
};

// Its lines.
std::string chain_of(const Json& finding);

}  // namespace davit::test
