#include "plan/substeps.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::plan {

std::string describe(const Substep& substep, const std::string& ns) {
  const auto name = [&](const ObjectId& id) { return &id == substep.objects.data() ? id.str(ns) : id.name; };
  return fmt::format(
      "{} {}: {}", substep.kind == Substep::Kind::delete_stuck ? "delete" : name_of(substep.kind),
      substep.objects.empty() ? "every " + substep.resource.kind : some_of(mapped(substep.objects, name), 3),
      substep.reason);
}

}  // namespace davit::plan
