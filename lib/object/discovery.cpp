#include "object/discovery.hpp"

#include <algorithm>

namespace davit {

void Discovery::add(ApiResource resource) {
  const GroupKind kind{resource.group, resource.kind};
  if (find(kind, resource.version) == nullptr) kinds_[kind].push_back(std::move(resource));
}

const ApiResource* Discovery::find(const GroupKind& kind, std::string_view version) const {
  const auto versions = kinds_.find(kind);
  if (versions == kinds_.end()) return nullptr;
  const auto found = std::ranges::find(versions->second, version, &ApiResource::version);
  return found == versions->second.end() ? nullptr : &*found;
}

const ApiResource* Discovery::preferred(const GroupKind& kind) const {
  const auto versions = kinds_.find(kind);
  return versions == kinds_.end() ? nullptr : &versions->second.front();
}

const ApiResource* Discovery::preferred(KindName kind) const {
  return preferred(GroupKind{std::string(kind.group), std::string(kind.kind)});
}

std::vector<ApiResource> Discovery::all_preferred() const {
  std::vector<ApiResource> resources;
  resources.reserve(kinds_.size());
  for (const auto& [kind, versions] : kinds_) resources.push_back(versions.front());
  return resources;
}

}  // namespace davit
