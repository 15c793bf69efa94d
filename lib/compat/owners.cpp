#include "compat/owners.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace davit::compat {

std::string other_tool(const Object& live) {
  const std::string& release = live.annotation("meta.helm.sh/release-name");
  if (!release.empty() && live.label("app.kubernetes.io/managed-by") == "Helm") {
    return "the Helm release " + live.annotation("meta.helm.sh/release-namespace") + "/" + release;
  }
  // Controllers copy kapp's label and even its annotation, but only the original's annotation names the object itself.
  const ObjectId& id = live.id();
  const std::string key = ";" + join({id.ns, id.group, id.kind, id.name}, "/") + ";";
  const std::string& app = live.label("kapp.k14s.io/app");
  if (!app.empty() && contains(live.annotation("kapp.k14s.io/identity"), key)) {
    return "the kapp app labelled kapp.k14s.io/app=" + app;
  }
  return {};
}

void remove_other_marks(Json& body) {
  for (const char* map : {"labels", "annotations"}) {
    if (!at(body["metadata"], map).is_object()) continue;
    std::erase_if(body["metadata"][map].get_ref<Json::object_t&>(), [](const auto& entry) {
      return entry.first.starts_with("kapp.k14s.io/") || entry.first.starts_with("meta.helm.sh/") ||
             (entry.first == "app.kubernetes.io/managed-by" && entry.second == "Helm");
    });
  }
}

}  // namespace davit::compat
