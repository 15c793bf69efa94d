#include "kinds/crd.hpp"

#include "kinds/names.hpp"

namespace davit::kinds {

GroupKind defined_kind(const Object& definition) {
  return {text_at(definition.body(), "spec.group"), text_at(definition.body(), "spec.names.kind")};
}

ObjectId definition_id(const ApiResource& resource) { return make_id(crd, "", resource.plural + "." + resource.group); }

const ApiResource* defined_resource(const ObjectId& definition, const Discovery& discovery) {
  for (const ApiResource& resource : discovery.all_preferred()) {
    if (definition_id(resource) == definition) return discovery.preferred(GroupKind{resource.group, resource.kind});
  }
  return nullptr;
}

void add_defined_kinds(Discovery& discovery, const Objects& objects) {
  for (const Object& object : objects) {
    if (!object.is(crd)) continue;
    const Json& spec = at(object.body(), "spec");
    for (const Json& version : list_at(spec, "versions")) {
      if (!true_at(version, "served")) continue;
      discovery.add({text_at(spec, "group"), text_at(version, "name"), text_at(spec, "names.kind"),
                     text_at(spec, "names.plural"), text_at(spec, "scope") != "Cluster", true,
                     has(version, "subresources.status")});
    }
  }
}

const Json& version_named(const Object& definition, std::string_view version) {
  for (const Json& each : list_at(definition.body(), "spec.versions")) {
    if (text_at(each, "name") == version) return each;
  }
  return null_json;
}

const Json& schema_of(const Object& definition, std::string_view version) {
  return at(version_named(definition, version), "schema.openAPIV3Schema");
}

std::string storage_version(const Object& definition) {
  for (const Json& each : list_at(definition.body(), "spec.versions")) {
    if (true_at(each, "storage")) return text_at(each, "name");
  }
  return {};
}

std::vector<std::string> dropped_stored_versions(const Object& live, const Object& manifest) {
  return filtered(texts_at(live.body(), "status.storedVersions"),
                  [&](const std::string& name) { return version_named(manifest, name).is_null(); });
}

bool declares_conditions(const Object& definition, std::string_view version) {
  return has(schema_of(definition, version), "properties.status.properties.conditions");
}

}  // namespace davit::kinds
