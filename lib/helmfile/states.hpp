// Runs helmfile, which evaluates its own files. A state is one such file, with its templates and bases resolved.
#pragma once

#include <filesystem>

#include "base/json.hpp"
#include "source/programs.hpp"

namespace davit::helmfile {

struct Helmfile {
  std::string file;
  std::string environment;
  Duration timeout{};
};

struct State {
  std::filesystem::path file;  // Absolute.
  Json body;

  // For a path in the state.
  [[nodiscard]] std::string resolve(const std::string& path) const;
  // The files that match a pattern in the state.
  [[nodiscard]] std::vector<std::string> files_at(const std::string& pattern) const;
};

// What helmfile leaves behind goes into `scratch`.
std::string run(const Helmfile& helmfile, std::vector<std::string> arguments, const std::filesystem::path& scratch);

// In the order in which helmfile would deploy them. `arguments` are for `helmfile build`.
std::vector<State> build(const Helmfile& helmfile, std::vector<std::string> arguments,
                         const std::filesystem::path& scratch);

}  // namespace davit::helmfile
