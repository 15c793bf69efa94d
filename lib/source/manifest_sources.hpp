// The sources of manifests besides a chart, one row each. A row gives the flag, the key in a stack file and the
// fetching.
#pragma once

#include <span>

#include "manifest/objects.hpp"
#include "source/inputs.hpp"

namespace davit::source {

struct Fetched {
  std::vector<manifest::File> unparsed;  // These are parsed while davit connects.
  manifest::Loaded loaded;
};

struct ManifestSource {
  std::vector<std::string> Inputs::* arguments;  // Empty unless the source is used.
  const char* stack_key;
  bool is_list;            // In a stack file. Otherwise the key has one text.
  const char* flag;        // Empty if only a stack file has the source.
  const char* value_name;  // A PATH is relative to the stack file, and diff --base takes it from the git revision.
  const char* help;
  void (*fetch)(const Inputs&, Fetched&);

  [[nodiscard]] bool has_paths() const { return std::string_view(value_name) == "PATH"; }
};

std::span<const ManifestSource> manifest_sources();

}  // namespace davit::source
