// Reading CustomResourceDefinitions.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::kinds {

GroupKind defined_kind(const Object& definition);

// The id that the definition of a resource has.
ObjectId definition_id(const ApiResource& resource);

// The resource that a definition of this id defines, if it is served.
const ApiResource* defined_resource(const ObjectId& definition, const Discovery& discovery);

// Adds the versions that the definitions among `objects` serve.
void add_defined_kinds(Discovery& discovery, const Objects& objects);

// Both give null if the definition has no such version.
const Json& version_named(const Object& definition, std::string_view version);
const Json& schema_of(const Object& definition, std::string_view version);

std::string storage_version(const Object& definition);
// The versions in which resources may be stored, and that the manifest no longer has.
std::vector<std::string> dropped_stored_versions(const Object& live, const Object& manifest);

bool declares_conditions(const Object& definition, std::string_view version);

}  // namespace davit::kinds
