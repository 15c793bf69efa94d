// API versions that Kubernetes has removed.
#pragma once

#include <optional>
#include <string_view>

namespace davit::kinds {

struct Removal {
  std::string_view version;
  std::string_view replacement;
};

// Nothing if the server is older than the removal: it has the API switched off, or is too old for it.
std::optional<Removal> removal_of(std::string_view api_version, std::string_view kind, std::string_view server_version);

}  // namespace davit::kinds
