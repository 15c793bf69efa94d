// What the text of a chart and its values shows that it may do. In doubt, it may.
#pragma once

#include <set>
#include <string>

namespace davit::chart {

struct Traits {
  bool may_vary = false;  // Two renders may differ.
  bool reads_clock = false;
  bool looks_up = false;
  bool encrypts = false;
  bool hashes = false;
  bool hashes_random_text = false;  // As in `randAlpha 9 | sha256sum`, so a digest may be a mere token.
  bool hashes_values = false;       // Something else is summed too, other than for a checksum.
  bool reads_revision = false;
  bool reads_is_upgrade = false;
  bool reads_capabilities = false;  // A lookup, too, depends on which kinds there are.
  bool reads_any_api = false;       // It may ask for an API whose group it does not spell out.
  bool has_crds_in_subcharts = false;
  std::set<std::string> api_groups;  // Those that it asks for by name. The core group is "v1".

  // Adds what this text shows.
  void learn(const std::string& text);
  // Whether a render may depend on this being served: a group, or the like of apps/v1 and apps/v1/Deployment.
  [[nodiscard]] bool may_ask_for(const std::string& api) const {
    return reads_any_api || api_groups.contains(api.substr(0, api.find('/')));
  }
};

}  // namespace davit::chart
