// One document of a YAML or JSON file, and the reader of each language.
#pragma once

#include "base/error.hpp"
#include "base/json.hpp"

namespace davit::manifest {

constexpr std::size_t max_input_bytes = std::size_t{256} << 20U;

struct File {
  std::string name;
  std::string bytes;
};

struct Document {
  Json value;
  int line = 0;
  std::vector<int> item_lines;  // Of the entries of its "items", if it is a List.
  DocumentText text;
  std::optional<Diagnostic> repeated_key;  // The first, which is among the reading's warnings too.
};

// A value takes far more memory than its text, so the size of the input alone is no bound on either.
constexpr std::size_t max_values = 6'000'000;
constexpr std::size_t max_objects = 50'000;
constexpr std::size_t max_warnings = 100;

struct Reading {
  std::vector<Document> documents;  // Without empty ones.
  Diagnostics problems;
  Diagnostics warnings;
  std::size_t values = 0;  // Reading stops once there are more than max_values.
};

// A stretch of a file between two "---" lines.
struct Section {
  std::string_view text;
  Location start;
};

// Adds all the JSON objects of the section, or none and returns why.
std::optional<Diagnostic> read_json(const Section& section, Reading& reading);
// The section is valid UTF-8 and ends with a newline. Adds at most one document or one problem.
void read_yaml(const Section& section, Reading& reading);

}  // namespace davit::manifest
