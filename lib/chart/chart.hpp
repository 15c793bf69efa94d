// A Helm chart with its values, fetched, read and decrypted, so that it can be rendered any number of times.
#pragma once

#include "chart/traits.hpp"
#include "kinds/secrets.hpp"
#include "source/patches.hpp"

namespace davit::chart {

struct ValuesFile {
  std::string name;
  std::string key;  // For --set-file.
  std::string text;
  // For a file with secrets: its documents or, for --set-file, its whole text; and which scalars are secret.
  Json decrypted;
  std::vector<FieldPath> secret_fields;

  // What Helm is given for values in the form of `decrypted`.
  [[nodiscard]] std::string text_of(const Json& values) const;
};

struct Chart {
  source::ChartOptions options;
  Duration timeout{};
  std::string path;           // A folder or a .tgz on this machine, with all dependencies.
  std::string digest;         // With its patches, but without the README and the files of values beside it.
  std::string inputs_digest;  // Of every file, every value and every flag for Helm.
  std::string values_digest;  // Of the values files and flags, as they were given.
  Traits traits;
  std::vector<ValuesFile> values;
  std::vector<std::string> flags;  // For Helm.
  bool has_values = false;
  source::Patches patches;
  std::vector<Json> secret_flags;  // The values in `flags` that are secret.

  // The scalars that were encrypted.
  [[nodiscard]] std::vector<Json> secret_values() const;
  [[nodiscard]] kinds::SecretMask mask() const;
};

Chart load_chart(const source::Inputs& inputs);

// Of the charts that kustomize has fetched into these folders. Any chart may vary.
Traits traits_of_kustomizations(const std::vector<std::string>& folders);

// Its Chart.yaml. For a .tgz, this runs Helm.
Json metadata_of(const Chart& chart);

}  // namespace davit::chart
