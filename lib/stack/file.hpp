// The stack file: its targets, and its apps as each target has them. docs/stack.schema.json says which keys there are.
#pragma once

#include <filesystem>

#include "object/object.hpp"

namespace davit::stack {

struct Target {
  std::string name;  // Empty for the one target of a file that names none.
  std::string context;
  std::string cluster;  // The UID that it is pinned to.
  std::string ns;       // Empty for that of the context.
  std::vector<std::string> needs;
  Json options;
};

// An app of one target.
struct Entry {
  std::string target;
  AppName app;
  Json keys;  // The app's, over the target's options and under its override.
  Location where;
};

struct Stack {
  std::string name;
  std::string file;
  std::vector<Target> targets;  // At least one, each after those that it needs.
  Json document;
  std::vector<Location> app_lines;

  // `usual_ns` is for where the file names none.
  [[nodiscard]] std::vector<Entry> entries_of(const Target& target, const std::string& usual_ns) const;
  // Null if there is none.
  [[nodiscard]] const Target* find_target(const std::string& target) const;
  // For a path in the file.
  [[nodiscard]] std::string resolve(const std::string& path) const;
};

// Throws all that is wrong with it, each with its line.
Stack read_stack(std::string bytes, const std::string& file);

}  // namespace davit::stack
