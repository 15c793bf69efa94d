// Leads a chart through its life under Helm and then under davit, in the same namespace, and compares the clusters.
#pragma once

#include "support/charts.hpp"

namespace davit::test {

struct HelmOracle : ChartScenario {
  struct Life {
    std::string chart;
    std::string values;  // Flags.
    std::string change;  // Further flags.
    Words passwords;     // All that a hash in it may be of.
    // Called after each of davit's deploys.
    std::function<void()> check = [] {};
  };

  // Install, the same again, the change, rollback and delete. Then a takeover.
  void compare(const Life& life);

 private:
  using Fields = std::map<std::string, std::string>;  // Such as "Secret/db/data/password", with Secrets decoded.

  [[nodiscard]] Fields fields() const;
  [[nodiscard]] std::string shape_of(const std::string& text, const Words& passwords) const;
  void check_same(const Fields& of_helm, const Fields& of_davit, const std::set<std::string>& generated,
                  const Life& life) const;
  void check_restarts(const Fields& before, const Fields& after, const Fields& helm_before,
                      const Fields& helm_after) const;
  void empty_namespace() const;
};

}  // namespace davit::test
