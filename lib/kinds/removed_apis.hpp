// API versions that Kubernetes has removed.
#pragma once

#include <optional>
#include <string_view>

namespace davit::kinds {

struct Removal {
  std::string_view version;
  std::string_view replacement;
};

std::optional<Removal> removal_of(std::string_view api_version, std::string_view kind);

}  // namespace davit::kinds
