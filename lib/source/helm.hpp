// What Helm makes of a chart: its objects, its notes, and the sum of the values that were given.
#pragma once

#include "manifest/objects.hpp"
#include "source/chart.hpp"

namespace davit::source {

// What a chart is rendered for.
struct Release {
  std::string name;
  std::string ns;
  bool is_upgrade = false;
  std::string kube_version;  // Empty for Helm's own.
  std::set<std::string> api_versions;
  // With one, Helm asks the cluster. Then `lookup` works, but Helm 4 finds the APIs for itself, and fails on a kind
  // that is not served. Without, it also believes in every API that Kubernetes ever had.
  std::string kubeconfig;
};

// Each object names its template, and is marked if it is from crds/ or holds values that were encrypted. Throws all
// problems.
manifest::Loaded render(const Chart& chart, const Release& release);

// As for an install. Empty if Helm will not give them.
std::string notes_of(const Chart& chart, const Release& release);

// The files and flags merged, without the chart's own values.
Json merged_values(const Chart& chart);

}  // namespace davit::source
