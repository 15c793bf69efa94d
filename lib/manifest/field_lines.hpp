// Where the fields of an object stand in its file.
#pragma once

#include <map>

#include "base/error.hpp"

namespace davit::manifest {

class FieldLines {
 public:
  explicit FieldLines(Location object);

  // `field` is spelt as the server does, such as spec.ports[0].name. For one that is not written, this is the place of
  // the nearest that would hold it.
  [[nodiscard]] Location of(std::string_view field) const;
  // A scalar as it is written. Empty if that is not known, as for an alias.
  [[nodiscard]] std::string text_of(std::string_view field) const;

 private:
  Location object_;
  std::map<std::string, int> lines_;
  std::map<std::string, std::string> scalars_;
};

}  // namespace davit::manifest
