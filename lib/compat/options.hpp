// What kapp's flags ask of a run, beyond what plan::Options holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace davit::compat {

struct Options {
  bool patch = false;       // Nothing is pruned.
  std::string filter;       // JSON; see filters.hpp.
  std::string diff_filter;  // Likewise.
  bool allow_empty = false;
  bool override_ownership = false;
  std::string previous_app;

  bool allow_check = false;
  std::vector<std::string> allowed_namespaces;
  bool allow_all_namespaces = false;
  bool allow_cluster = false;

  bool default_scoping = true;
  bool ignore_failing_apis = false;
  bool search_all_kinds = false;

  bool runs_hooks = true;
  std::int64_t now = 0;  // Nanoseconds since 1970. It is given, so that planning again gives the same plan.
};

}  // namespace davit::compat
