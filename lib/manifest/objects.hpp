// From the bytes of files to objects that know their file and line.
#pragma once

#include "manifest/document.hpp"
#include "object/object.hpp"

namespace davit::manifest {

struct Loaded {
  Objects objects;
  Diagnostics problems;
  Diagnostics warnings;

  void add(Loaded more) {
    append(objects, std::move(more.objects));
    append(problems, std::move(more.problems));
    append(warnings, std::move(more.warnings));
  }
};

// Lists are flattened. A hook with a generateName has no name yet. `amend` sees the documents of each file first.
using Amend = std::function<void(Reading&, const std::string& file)>;
Loaded objects_in(std::vector<File> files, const Amend& amend = nullptr);

}  // namespace davit::manifest
