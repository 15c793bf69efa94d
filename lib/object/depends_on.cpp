#include "object/depends_on.hpp"

#include "base/text.hpp"

namespace davit {

std::optional<std::vector<ObjectId>> parse_depends_on(std::string_view text) {
  std::vector<ObjectId> ids;
  for (const std::string& reference : split(text, ',')) {
    if (trim(reference).empty()) continue;
    const std::vector<std::string> parts = split(trim(reference), '/');
    if (parts.size() == 3) {
      ids.push_back({parts[0], parts[1], "", parts[2]});
    } else if (parts.size() == 5 && parts[1] == "namespaces") {
      ids.push_back({parts[0], parts[3], parts[2], parts[4]});
    } else {
      return std::nullopt;
    }
  }
  return ids;
}

std::vector<ObjectId> declared_dependencies(const Object& object) {
  return parse_depends_on(object.annotation(depends_on_annotation)).value_or(std::vector<ObjectId>{});
}

std::string format_depends_on(const std::vector<ObjectId>& ids) {
  const auto reference_to = [](const ObjectId& id) {
    return id.group + (id.ns.empty() ? "" : "/namespaces/" + id.ns) + "/" + id.kind + "/" + id.name;
  };
  return join(mapped(ids, reference_to), ",");
}

}  // namespace davit
