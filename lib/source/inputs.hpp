// Where an app's manifests come from, and how users spell that.
#pragma once

#include "base/option.hpp"
#include "source/programs.hpp"

namespace davit::source {

// A file of values or a patch. With a text, nothing is read, and the name is only for messages.
struct Text {
  std::string name;
  std::optional<std::string> text;
};

struct Patch : Text {
  Json target;  // Both are spelt as in a kustomization, and may be null.
  Json options;
};

struct ChartOptions {
  std::string reference;  // A folder, a .tgz, oci://, or a name.
  std::string repository;
  std::string version;
  std::string release_name;  // Empty for the name that the app remembers, or else the app's own.
  std::vector<Text> values;
  std::vector<std::string> set;
  std::vector<std::string> set_string;
  std::vector<std::string> set_file;
  std::vector<std::string> set_json;
  std::vector<std::string> set_literal;
  std::vector<std::pair<std::string, Text>> set_text;  // As set_file, by key, for a value that is secret.
  bool plain_http = false;
  bool skip_crds = false;
  bool skip_schema_validation = false;
  std::string kube_version;
  std::vector<std::string> api_versions;
  std::shared_ptr<const void> temporary_folder;  // Keeps a chart that was made for this run.
};

struct Inputs {
  std::vector<std::string> files;
  std::vector<std::string> kustomizations;
  std::vector<std::string> kustomize_options;
  std::vector<std::string> command;
  process::Program for_command;  // Its folder and its variables.
  ChartOptions chart;
  std::vector<Patch> patches;
  std::vector<Json> secrets;  // The scalars among the values and patches that are secret, although not encrypted.
  std::string ns;             // Of the objects that name none, as a patch sees them.
  std::vector<std::string> regenerated;     // Each is KIND/NAME or KIND/NAME:FIELD, or empty for all.
  Duration timeout = usual_render_timeout;  // Of each program.

  // From another source than a chart.
  [[nodiscard]] bool has_manifests() const;
  [[nodiscard]] bool empty() const { return !has_manifests() && chart.reference.empty(); }
  [[nodiscard]] bool reads_standard_input() const;
};

// Whether it names a URL or, as kustomize takes it, a git repository.
bool is_remote(const std::string& path);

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
