// A Helm chart with its values, fetched, read and decrypted, so that it can be rendered any number of times.
#pragma once

#include <set>

#include "kinds/secrets.hpp"
#include "source/programs.hpp"

namespace davit::source {

struct ChartOptions {
  std::string reference;  // A folder, a .tgz, oci://, or a name.
  std::string repository;
  std::string version;
  std::string release_name;  // Empty for the app's.
  std::vector<std::string> values;
  std::vector<std::string> set;
  std::vector<std::string> set_string;
  std::vector<std::string> set_file;
  bool plain_http = false;

  [[nodiscard]] bool has_values() const { return values.size() + set.size() + set_string.size() + set_file.size() > 0; }
};

// What the text of a chart and its values shows that it may do.
struct ChartTraits {
  bool uses_lookup = false;
  bool has_notes = false;
  bool may_vary = false;  // Two renders may differ.
  bool asks_for_apis = false;
  std::set<std::string> named_apis;  // Those that it may ask for, such as "policy/v1beta1".
};

struct ValuesFile {
  std::string name;
  std::string key;  // For --set-file.
  std::string text;
  std::string altered_text;  // With other values in the place of those that were encrypted.
};

struct Chart {
  ChartOptions options;
  Duration timeout{};
  std::string path;  // A folder or a .tgz on this machine.
  std::string name;
  std::string version;
  std::string digest;
  ChartTraits traits;

  std::vector<ValuesFile> values;
  std::string values_digest;
  std::vector<Json> secret_values;  // The scalars that were encrypted.

  [[nodiscard]] kinds::SecretMask mask() const;
};

Chart load_chart(const ChartOptions& options, Duration timeout);

}  // namespace davit::source
