// The fixture of tests that run helm, kustomize or sops. These have a home of their own, in the scenario's folder.
#pragma once

#include "support/scenario.hpp"

namespace davit::test {

// If not, it notes that the test is skipped.
bool has_renderers();
bool is_helm_3();

struct ChartScenario : Scenario {
  ChartScenario();

  // Writes the chart "shop", and returns its folder. `templates` become its templates/all.yaml.
  std::string chart(const std::string& templates, const std::string& version = "1.0.0") const;
  [[nodiscard]] Ran helm(const std::string& arguments) const;
  // Of that chart, as the app "app".
  [[nodiscard]] Ran deploy_chart(const std::string& flags = "") const;
  [[nodiscard]] Ran diff_chart(const std::string& flags = "") const;
  // Decoded.
  [[nodiscard]] std::string secret_value(const std::string& name, const std::string& key) const;
  // What a restart changes.
  [[nodiscard]] std::string pod_template(const std::string& workload) const;

  // From now on, the calls of helm are counted. Each call of this returns those since the last.
  std::size_t helm_calls();
  // With sops and age. Returns the file. Without `keys`, a pattern, all its values are encrypted.
  std::string encrypt(const std::string& name, const std::string& text, const std::string& keys = "");

  std::string recipient;
};

}  // namespace davit::test
