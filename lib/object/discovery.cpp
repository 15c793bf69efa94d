#include "object/discovery.hpp"

#include "base/text.hpp"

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

std::set<std::string> Discovery::api_versions() const {
  std::set<std::string> names;
  for (const auto& [kind, versions] : kinds_) {
    for (const ApiResource& each : versions) names.insert({each.api_version(), each.api_version() + "/" + each.kind});
  }
  return names;
}

std::vector<ApiResource> Discovery::all_preferred() const {
  return mapped(kinds_, [](const auto& entry) { return entry.second.front(); });
}

std::vector<ApiResource> Discovery::named(std::string_view word) const {
  const std::string name = lower(word.substr(0, word.find('.')));
  return filtered(all_preferred(), [&](const ApiResource& each) {
    const bool has_name =
        name == lower(each.kind) || name == each.plural || short_names_.contains({name, {each.group, each.kind}});
    return has_name && (name.size() == word.size() || word.substr(name.size() + 1) == each.group);
  });
}

}  // namespace davit
