// What an update of a CustomResourceDefinition does to the resources that exist.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

struct DefinitionRisks {
  std::vector<std::string> fatal;     // Stored resources would become unreadable.
  std::vector<std::string> breaking;  // Some could lose a field, or stop being valid.
};

DefinitionRisks risks_of_update(const Object& live, const Object& manifest);

}  // namespace davit::kinds
