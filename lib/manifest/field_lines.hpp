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

 private:
  Location object_;
  std::map<std::string, int> lines_;
};

}  // namespace davit::manifest
