// Runs Helm once, for a chart's objects and notes. The objects are patched, so that all else sees them as they are
// applied.
#pragma once

#include "chart/chart.hpp"
#include "manifest/objects.hpp"

namespace davit::chart {

// What a chart is rendered for.
struct Release {
  std::string name;
  std::string ns;
  std::int64_t revision = 1;
  bool is_upgrade = false;
  std::string kubeconfig;  // Without one, the chart sees Helm's own capabilities, and lookup finds nothing.
  // These two are for `helm template`, which otherwise has only its defaults.
  std::string kube_version;
  std::set<std::string> api_versions;
};

struct Output {
  Objects objects;  // Each names its template, and is marked if it is from crds/.
  Diagnostics warnings;
  std::set<std::size_t> matched_patches;
  // These need a kubeconfig.
  std::string notes;
  Json metadata;
  Json values;    // The files and flags merged.
  Json defaults;  // The chart's own values.
};

// Throws all problems, without the values that were encrypted.
Output run_helm(const Chart& chart, const Release& release);

// Those of a chart's folder, which Helm installs before it renders.
Objects crds_in_folder(const Chart& chart);

// Those of the subcharts that the values enable, which only another run of Helm tells.
Output crds_of_subcharts(const Chart& chart, const Release& release);

// Tells one build of Helm from another, without running it. Empty if there is none.
std::string helm_identity();

}  // namespace davit::chart
