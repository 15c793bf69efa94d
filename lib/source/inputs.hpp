// Where an app's manifests come from, and how users spell that.
#pragma once

#include "base/option.hpp"
#include "source/programs.hpp"

namespace davit::source {

struct ChartOptions {
  std::string reference;  // A folder, a .tgz, oci://, or a name.
  std::string repository;
  std::string version;
  std::string release_name;  // Empty for the name that the app remembers, or else the app's own.
  std::vector<std::string> values;
  std::vector<std::string> set;
  std::vector<std::string> set_string;
  std::vector<std::string> set_file;
  std::vector<std::string> set_json;
  std::vector<std::string> set_literal;
  bool plain_http = false;
  bool skip_crds = false;
  bool skip_schema_validation = false;
  std::string kube_version;
  std::vector<std::string> api_versions;
};

struct Inputs {
  std::vector<std::string> files;
  std::vector<std::string> kustomizations;
  std::vector<std::string> kustomize_options;
  process::Program command;  // It prints manifests. Without arguments there is none.
  ChartOptions chart;
  std::vector<std::string> regenerated;     // Each is KIND/NAME or KIND/NAME:FIELD, or empty for all.
  Duration timeout = usual_render_timeout;  // Of each program.

  [[nodiscard]] bool has_manifests() const {
    return !files.empty() || !kustomizations.empty() || !command.arguments.empty();
  }
  [[nodiscard]] bool empty() const { return !has_manifests() && chart.reference.empty(); }
  [[nodiscard]] bool reads_standard_input() const;
};

enum class InputGroup : std::uint8_t {
  source,  // An app of a stack has exactly one of these.
  chart,
  kustomize,
  regenerate,
  timeout,
};

// One row for each option, which reads and writes `inputs`. In a stack, a PATH is relative to the stack file.
OptionTable<InputGroup> table_of(Inputs& inputs);

}  // namespace davit::source
