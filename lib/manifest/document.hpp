// One document of a YAML or JSON file.
#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/json.hpp"

namespace davit::manifest {

struct Document {
  Json value;
  int line = 0;
  std::vector<int> item_lines;  // Of the entries of its "items", if it is a List.
};

struct Reading {
  std::vector<Document> documents;  // Without empty ones.
  Diagnostics problems;
  Diagnostics warnings;
};

// A stretch of a file between two "---" lines.
struct Section {
  std::string_view text;
  Location start;
};

}  // namespace davit::manifest
